//! The schedule that a nest's pragmas ask for, as a script.

use jscop_detect::{Region, Request, Transformation};
use jscop_ops::{Analysed, Budgets, Error, Proposed, Scripted, run_script};
use jscop_schema::{Options, Timings};

const USUAL_COPIES: u64 = 4;

/// One request, as steps for each of the loop's statements: distribution may have parted them.
pub(crate) struct Directive {
    what: &'static str,
    steps: Vec<String>,
}

pub(crate) fn directives(region: &Region) -> Vec<Directive> {
    let directive = |Request { transformation, depth, statements, .. }: &Request| {
        let names = statements.iter().map(|index| &region.jscop.statements[*index].name);
        let (what, steps) = match *transformation {
            Transformation::Distribute => (
                "distribution",
                names.skip(1).map(|name| format!("distribute {name}.{depth} {name}")).collect(),
            ),
            Transformation::Vectorize { lanes } => {
                let lanes = lanes.map(|lanes| format!(" {lanes}")).unwrap_or_default();
                (
                    "vectorization",
                    names.map(|name| format!("vectorize {name}.{depth}{lanes}")).collect(),
                )
            }
            Transformation::UnrollAndJam { copies } => {
                let copies = copies.unwrap_or(USUAL_COPIES);
                let step = |name| format!("unroll-and-jam {name}.{depth} {copies}");
                ("unroll-and-jam", names.map(step).collect())
            }
        };
        Directive { what, steps }
    };
    region.pragmas.requests.iter().map(directive).collect()
}

/// Takes the steps that are legal. Fails, with the reason, if some directive has none.
pub(crate) fn propose(
    original: &Analysed,
    directives: &[Directive],
    budgets: &Budgets,
) -> Result<Proposed, Error> {
    let (mut script, mut jscop) = (Vec::new(), original.file.clone());
    for Directive { what, steps } in directives {
        let (mut is_met, mut obstacle) = (false, None);
        for step in steps {
            let text = format!("{}\n{step}", script.join("\n"));
            match run_script(original, &text, &Options::default(), budgets, &mut Timings::default())
            {
                Ok(Scripted::Legal(proposed, _)) => {
                    is_met = true;
                    if std::mem::replace(&mut jscop, proposed.jscop) != jscop {
                        script.push(step.as_str());
                    }
                }
                Ok(Scripted::Failed(_, error)) | Err(error) => obstacle = obstacle.or(Some(error)),
            }
        }
        if !is_met {
            let why =
                obstacle.map_or("the loop has one statement".into(), |error| error.to_string());
            return Err(Error::Unknown(format!(
                "a pragma asks for {what}, which is not done: {why}"
            )));
        }
    }
    Ok(Proposed::new(jscop, vec![format!("as its pragmas ask: {}", script.join("; "))]))
}
