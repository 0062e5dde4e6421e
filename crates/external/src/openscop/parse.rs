//! Reads the domains and scatterings of an untrusted OpenScop text.

use std::str::FromStr;

use jscop_schema::Invalid;

use super::relation::{Matrix, Row};

/// More than isl's parser is ever given.
const MAX_COLUMNS: usize = 1024;

/// Each relation is a union of at least one matrix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Statement {
    pub domain: Vec<Matrix>,
    pub scattering: Vec<Matrix>,
}

/// Whatever a tool prints around the first SCoP is ignored.
pub(super) fn statements(text: &str) -> Result<Vec<Statement>, Invalid> {
    let mut reader = Reader { lines: text.lines(), number: 0 };
    reader.skip_past("<OpenScop>")?;
    reader.line("the language")?;
    reader.relation()?;
    if reader.count("0 or 1, for parameter names")? > 0 {
        reader.skip_extension()?;
    }
    let count = reader.count("the number of statements")?;
    let statements = (0..count).map(|_| reader.statement()).collect::<Result<_, _>>()?;
    reader.skip_past("</OpenScop>")?;
    Ok(statements)
}

struct Reader<'a> {
    lines: std::str::Lines<'a>,
    number: usize,
}

impl<'a> Reader<'a> {
    fn error(&self, cause: impl Into<String>) -> Invalid {
        Invalid::new(format!("line {}", self.number.max(1)), cause)
    }

    /// The next line that holds more than a comment.
    fn line(&mut self, expected: &str) -> Result<&'a str, Invalid> {
        for line in self.lines.by_ref() {
            self.number += 1;
            let line = line.split('#').next().unwrap_or_default().trim();
            if !line.is_empty() {
                return Ok(line);
            }
        }
        Err(self.error(format!("the text ends before {expected}")))
    }

    fn skip_past(&mut self, tag: &str) -> Result<(), Invalid> {
        while !self.line(tag)?.contains(tag) {}
        Ok(())
    }

    fn skip_extension(&mut self) -> Result<(), Invalid> {
        let line = self.line("an extension")?;
        let Some((name, rest)) = line.strip_prefix('<').and_then(|line| line.split_once('>'))
        else {
            return Err(self.error("expected an extension, such as <body>"));
        };
        let end = format!("</{name}>");
        if rest.contains(&end) { Ok(()) } else { self.skip_past(&end) }
    }

    fn numbers<T: FromStr>(&mut self, expected: &str) -> Result<Vec<T>, Invalid> {
        let words = self.line(expected)?.split_whitespace();
        let numbers = words.map(|word| word.parse().ok()).collect::<Option<_>>();
        numbers.ok_or_else(|| self.error(format!("expected {expected}")))
    }

    fn count(&mut self, expected: &str) -> Result<usize, Invalid> {
        match self.numbers(expected)?.as_slice() {
            [count] => Ok(*count),
            _ => Err(self.error(format!("expected {expected}"))),
        }
    }

    fn statement(&mut self) -> Result<Statement, Invalid> {
        let (mut domain, mut scattering) = (None, None);
        for _ in 0..self.count("the number of a statement's relations")? {
            let (kind, union) = self.relation()?;
            let slot = match kind {
                "DOMAIN" => &mut domain,
                "SCATTERING" => &mut scattering,
                _ => continue,
            };
            if slot.replace(union).is_some() {
                return Err(self.error(format!("the statement has a second {kind}")));
            }
        }
        let (Some(domain), Some(scattering)) = (domain, scattering) else {
            return Err(self.error("the statement needs a DOMAIN and a SCATTERING"));
        };
        for _ in 0..self.count("the number of a statement's extensions")? {
            self.skip_extension()?;
        }
        Ok(Statement { domain, scattering })
    }

    fn relation(&mut self) -> Result<(&'a str, Vec<Matrix>), Invalid> {
        const SHAPE: &str = "the six sizes of a matrix";
        let kind = self.line("a relation")?;
        if !["UNDEFINED", "CONTEXT", "DOMAIN", "SCATTERING", "READ", "WRITE", "MAY_WRITE"]
            .contains(&kind)
        {
            return Err(self.error("expected a type of relation, such as DOMAIN"));
        }
        let union = match self.numbers::<usize>(SHAPE)?.as_slice() {
            [parts] if *parts > 0 => (0..*parts)
                .map(|_| self.numbers(SHAPE).and_then(|shape| self.matrix(&shape)))
                .collect::<Result<_, _>>()?,
            shape => vec![self.matrix(shape)?],
        };
        Ok((kind, union))
    }

    fn matrix(&mut self, shape: &[usize]) -> Result<Matrix, Invalid> {
        let &[rows, columns, outputs, inputs, locals, parameters] = shape else {
            return Err(self.error("expected the six sizes of a matrix"));
        };
        if shape[1..].iter().any(|size| *size > MAX_COLUMNS) {
            return Err(self.error(format!("a matrix may have at most {MAX_COLUMNS} columns")));
        }
        if columns != outputs + inputs + locals + parameters + 2 {
            return Err(self.error("the number of columns is not that of the dimensions plus 2"));
        }
        let rows = (0..rows).map(|_| self.row(columns)).collect::<Result<_, _>>()?;
        Ok(Matrix { outputs, inputs, locals, parameters, rows })
    }

    fn row(&mut self, columns: usize) -> Result<Row, Invalid> {
        let numbers: Vec<i128> = self.numbers("a row of integers")?;
        match numbers.as_slice() {
            [kind @ (0 | 1), function @ ..] if numbers.len() == columns => {
                Ok(Row { is_equality: *kind == 0, function: function.to_vec() })
            }
            _ => {
                Err(self
                    .error(format!("expected {columns} integers, of which the first is 0 or 1")))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn matrix() -> impl Strategy<Value = Matrix> {
        let rows = |[outputs, inputs, locals, parameters]: [usize; 4]| {
            let function = vec(any::<i128>(), outputs + inputs + locals + parameters + 1);
            let row = (any::<bool>(), function)
                .prop_map(|(is_equality, function)| Row { is_equality, function });
            vec(row, 0..4).prop_map(move |rows| Matrix {
                outputs,
                inputs,
                locals,
                parameters,
                rows,
            })
        };
        [0..3usize, 0..3, 0..3, 0..3].prop_flat_map(rows)
    }

    fn document() -> impl Strategy<Value = Vec<Statement>> {
        let statement = (vec(matrix(), 1..3), vec(matrix(), 1..3))
            .prop_map(|(domain, scattering)| Statement { domain, scattering });
        vec(statement, 0..3)
    }

    fn print(statements: &[Statement]) -> String {
        let union = |parts: &[Matrix]| {
            let count = if parts.len() > 1 { format!("{}\n", parts.len()) } else { String::new() };
            count + &parts.iter().map(Matrix::to_string).collect::<String>()
        };
        let mut text = format!("<OpenScop>\nC\nCONTEXT\n0 2 0 0 0 0\n0\n{}\n", statements.len());
        for Statement { domain, scattering } in statements {
            let (domain, scattering) = (union(domain), union(scattering));
            text += &format!("2\nSCATTERING\n{scattering}DOMAIN\n{domain}1\n<body>\n7\n</body>\n");
        }
        text + "</OpenScop>\n"
    }

    proptest! {
        #[test]
        fn what_is_printed_is_read_back_whatever_the_layout(
            document in document(),
            line_end in prop::sample::select(&["\n", "\r\n", "  ## i >= 0\n", "\n\n# 1 2\n\t"]),
        ) {
            let text = format!("[tool] chatter\n{}more", print(&document)).replace('\n', line_end);
            prop_assert_eq!(statements(&text), Ok(document));
        }

        #[test]
        fn a_text_that_is_cut_short_is_refused(document in document(), cut: prop::sample::Index) {
            let text = print(&document);
            prop_assert!(statements(&text[..cut.index(text.len() - 1)]).is_err());
        }

        #[test]
        fn damage_gives_an_error_or_well_formed_matrices(
            document in document(),
            edits in vec((any::<prop::sample::Index>(), "|-?[0-9]{1,21}|\\PC{1,3}|\n"), 1..4),
        ) {
            let text = print(&document).replace('\n', " \n ");
            let mut words: Vec<_> = text.split(' ').collect();
            for (index, word) in &edits {
                *index.get_mut(&mut words) = word;
            }
            match statements(&words.join(" ")) {
                Ok(read) => prop_assert_eq!(statements(&print(&read)), Ok(read)),
                Err(invalid) => prop_assert!(invalid.place.starts_with("line ")),
            }
        }
    }
}
