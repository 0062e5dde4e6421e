//! Expressions from isl's functions and sets. Dimension `d` becomes `Var::Dim(d)`.

use jscop_isl::{Aff, BasicSet, Dim, Map, PwAff, Result, Set};

use crate::{Cond, Expr};

impl Expr {
    /// The floor of `function`, which is the function itself wherever that is an integer.
    pub fn from_aff(function: &Aff) -> Result<Self> {
        let denominator = function.denominator();
        let numerator = function.scale(&denominator);
        let mut parts = vec![Self::from(numerator.constant().to_integer()?)];
        for kind in [Dim::Param, Dim::In, Dim::Div] {
            for position in 0..numerator.dim(kind)? {
                let coefficient = numerator.coefficient(kind, position).to_integer()?;
                if coefficient != 0 {
                    let factor = match kind {
                        Dim::Param => {
                            Self::param(&numerator.dim_name(kind, position).unwrap_or_default())
                        }
                        Dim::Div => Self::from_aff(&numerator.div(position))?,
                        _ => Self::dim(position),
                    };
                    parts.push(factor * coefficient);
                }
            }
        }
        Ok(parts.into_iter().sum::<Self>().floor_div(denominator.to_integer()?))
    }

    /// Agrees with `function` on its domain, and is arbitrary elsewhere.
    pub fn from_function(function: &PwAff) -> Result<Self> {
        let mut pieces = function.pieces()?;
        let Some((mut rest, last)) = pieces.pop() else { return Ok(Self::default()) };
        let mut value = Self::from_aff(&last)?;
        for (domain, piece) in pieces {
            rest = rest.union(&domain);
            value =
                Self::select(Cond::from_set(&domain.gist(&rest))?, Self::from_aff(&piece)?, value);
        }
        Ok(value)
    }

    /// The least and the greatest value of one dimension, where the set is not empty.
    pub fn range_of(set: &Set, dimension: usize) -> Result<(Self, Self)> {
        let bound = |bound: PwAff| Self::from_function(&bound.coalesce());
        Ok((bound(set.dim_min(dimension))?, bound(set.dim_max(dimension))?))
    }

    /// One expression for each output of a single-valued relation, right on its domain.
    pub fn from_map(relation: &Map) -> Result<Vec<Self>> {
        let outputs = relation.to_function().outputs()?;
        outputs.iter().map(|output| Self::from_function(&output.coalesce())).collect()
    }
}

impl Cond {
    pub fn from_set(set: &Set) -> Result<Self> {
        let parts = set.compute_divs().basic_sets()?;
        Ok(Self::any(parts.iter().map(Self::from_basic_set).collect::<Result<Vec<_>>>()?))
    }

    fn from_basic_set(set: &BasicSet) -> Result<Self> {
        let mut parts = Vec::new();
        for constraint in set.constraints()? {
            let value = Expr::from_aff(&constraint.function())?;
            parts.push(if constraint.is_equality()? {
                Self::zero(value)
            } else {
                Self::non_negative(value)
            });
        }
        Ok(Self::all(parts))
    }
}
