//! Every instance runs exactly once.

use jscop_isl::Set;
use jscop_schema::Rule;

use crate::witness::Violation;
use crate::{Case, Refusal};

pub(crate) fn check(case: &Case, repeated: &[(usize, Set)]) -> Result<(), Refusal> {
    for (index, statement) in case.new.statements.iter().enumerate() {
        let coverage = case.new.coverage(index, repeated)?;
        let name = &statement.name;
        Violation::new(Rule::Coverage, format!("an instance of {name} runs more than once"))
            .for_instances(case, index, &coverage.repeated)?;
        Violation::new(Rule::Coverage, format!("an instance of {name} never runs")).for_instances(
            case,
            index,
            &coverage.missed,
        )?;
    }
    Ok(())
}
