//! The least and greatest values in a set.

use crate::{Set, Val};

impl Set {
    /// The least value of a dimension for any parameters.
    #[must_use]
    pub fn dim_min_val(&self, position: usize) -> Val {
        self.without_empty_parts().least(position)
    }

    #[must_use]
    pub fn dim_max_val(&self, position: usize) -> Val {
        self.without_empty_parts().greatest(position)
    }

    /// isl 0.27 takes 0 for the optimum of a first disjunct that turns out to be empty.
    fn without_empty_parts(&self) -> Self {
        // An error is on record, and the budget reports it.
        let parts = self.basic_sets().unwrap_or_default().into_iter().map(|part| part.to_set());
        let kept = parts.filter(|part| part.is_empty() != Ok(true));
        kept.reduce(|all, part| all.union(&part)).unwrap_or_else(|| self.clone())
    }

    taking! {
        fn least(&self, position: usize) -> Val = isl_set_dim_min_val;
        fn greatest(&self, position: usize) -> Val = isl_set_dim_max_val;
    }
}

#[cfg(test)]
mod tests {
    use crate::{Parse, Set};

    #[test]
    fn a_disjunct_with_no_integer_points_does_not_count() {
        let read = |text| Set::parse(text).unwrap().unwrap();
        let hollow = read("{ [i, j] : 0 <= 3i - 5j <= 1 }")
            .intersect(&read("{ [i, j] : 0 <= i + j - 4 <= 1 }"));
        assert_eq!(hollow.union(&read("{ [7, 0] }")).dim_min_val(0).integer(), Ok(Some(7)));
    }
}
