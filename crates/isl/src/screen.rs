//! Keeps from isl's parser the text that it would crash on, hang on, or read as no integer set.

/// How deep brackets may nest.
const MAX_NESTING: usize = 100;
/// The most entries of a tuple or any other list, the parameters among them.
const MAX_DIMENSIONS: usize = 128;
/// The most tokens between two semicolons. isl also recurses on `not`, `?` and `exists`.
const MAX_TOKENS: usize = 50_000;
/// The most digits of a number, a power or a product of numbers.
const MAX_DIGITS: usize = 40;

/// A byte offset, and what is wrong there.
pub(crate) type Fault = (usize, String);

/// Each word, number and other character, with its offset.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let first = rest.chars().next()?;
        let run = |is_part: fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
        let length = match first {
            '0'..='9' => run(|c| c.is_ascii_digit()),
            'a'..='z' | 'A'..='Z' | '_' => run(|c| c.is_ascii_alphanumeric() || c == '_'),
            _ => first.len_utf8(),
        };
        let offset = text.len() - rest.len();
        let token;
        (token, rest) = rest.split_at(length);
        Some((offset, token))
    })
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

pub(crate) fn screen(text: &str) -> Result<(), Fault> {
    check_words(text)?;
    check_numbers(text)?;
    check_brackets(text)
}

fn check_words(text: &str) -> Result<(), Fault> {
    let mut before = "";
    for (offset, token) in tokens(text) {
        let is_word = token.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let is_splice = token == "\\" && text[offset..].starts_with("\\\n");
        if is_splice || !is_word && !"()[]{}+-*/%?^,;:=<>!&|'\\".contains(token) {
            return Err((offset, format!("isl's notation has no {token:?}")));
        }
        if ["rat", "nan", "infty", "infinity"].iter().any(|word| token.eq_ignore_ascii_case(word)) {
            return Err((
                offset,
                format!("`{token}` is refused: only integers have a meaning here"),
            ));
        }
        // isl would read on in other formats: a matrix of any size, or a schedule tree.
        if is_number(before) && is_number(token) || (before, token) == ("domain", ":") {
            return Err((offset, format!("`{token}` cannot follow `{before}`")));
        }
        before = token;
    }
    Ok(())
}

/// One multiplication of large enough numbers outlasts any budget.
fn check_numbers(text: &str) -> Result<(), Fault> {
    let (mut digits, mut before) = (0.0, ["", ""]);
    let magnitude = |number: &str| number.parse::<f64>().unwrap_or(0.0).max(2.0);
    for (offset, token) in tokens(text) {
        match (before, token) {
            ([base, "^"], _) if is_number(base) && is_number(token) => {
                digits += magnitude(base).log10() * (magnitude(token) - 1.0);
            }
            ([_, "^"], _) => return Err((offset, "`^` must stand between two numbers".into())),
            _ if is_number(token) => digits += magnitude(token).log10(),
            (_, "*" | "^") | ([_, "*"], "-") => {}
            _ => digits = 0.0,
        }
        if digits >= MAX_DIGITS as f64 || is_number(token) && token.len() > MAX_DIGITS {
            return Err((
                offset,
                format!("a number has more than the limit of {MAX_DIGITS} digits"),
            ));
        }
        before = [before[1], token];
    }
    Ok(())
}

fn check_brackets(text: &str) -> Result<(), Fault> {
    let (mut entries, mut count) = (Vec::new(), 0);
    for (offset, token) in tokens(text) {
        count += 1;
        match (token, entries.last_mut()) {
            ("(" | "[" | "{", _) => entries.push(1),
            (")" | "]" | "}", _) => drop(entries.pop()),
            (",", Some(entries)) => *entries += 1,
            (";", Some(entries)) => (count, *entries) = (0, 1),
            _ => {}
        }
        let cause = if entries.len() > MAX_NESTING {
            format!("brackets nest deeper than the limit of {MAX_NESTING}")
        } else if entries.last() > Some(&MAX_DIMENSIONS) {
            format!("a list has more than the limit of {MAX_DIMENSIONS} entries")
        } else if count > MAX_TOKENS {
            format!("one piece has more than the limit of {MAX_TOKENS} tokens")
        } else {
            continue;
        };
        return Err((offset, cause));
    }
    Ok(())
}
