//! Names for new parameters, arrays and statements.

/// `wish`, or else the first free one of it with the suffixes for 1, 2 and so on.
pub fn unused_name(
    wish: &str,
    suffix: fn(usize) -> String,
    is_free: impl Fn(&str) -> bool,
) -> String {
    let numbered = (1..).map(|number| format!("{wish}{}", suffix(number)));
    let mut names = std::iter::once(wish.to_owned()).chain(numbered);
    names.find(|name| is_free(name)).expect("the numbers do not run out")
}
