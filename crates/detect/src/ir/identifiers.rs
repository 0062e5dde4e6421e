//! The names of parameters and arrays in the JSCoP.

use std::collections::HashSet;

/// Words of isl's notation, which it matches without regard to case.
const KEYWORDS: [&str; 17] = [
    "and", "or", "not", "implies", "exists", "mod", "min", "max", "floor", "ceil", "floord",
    "ceild", "rat", "true", "false", "infty", "infinity",
];

/// Gives out identifiers that isl reads back as they are.
#[derive(Default)]
pub(crate) struct Identifiers(HashSet<String>);

impl Identifiers {
    pub fn fresh(&mut self, prefix: &str, wish: &str) -> String {
        let stem = wish.split('.').find(|part| !part.is_empty()).unwrap_or_default();
        let stem: String =
            stem.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(32).collect();
        let wish = format!(
            "{prefix}{}",
            if stem.is_empty() && !prefix.is_empty() { "unnamed" } else { &stem }
        );
        let lower = wish.to_lowercase();
        // isl and `show` call their counters i0, o0, e0 and c0.
        let is_counter = wish.len() > 1
            && wish.starts_with(['i', 'o', 'e', 'c'])
            && wish[1..].bytes().all(|c| c.is_ascii_digit());
        let is_taken = is_counter
            || KEYWORDS.contains(&lower.as_str())
            || ["nan", "lane"].contains(&lower.as_str());
        let stem = if wish.starts_with(|c: char| c.is_ascii_alphabetic()) && !is_taken {
            wish
        } else {
            format!("p{wish}")
        };
        let name = jscop_model::unused_name(
            &stem,
            |number| format!("_{number}"),
            |name| !self.0.contains(name),
        );
        self.0.insert(name.clone());
        name
    }
}
