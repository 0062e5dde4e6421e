//! Which accesses of an arrangement move to packed and private copies.

use itertools::Itertools;
use jscop_expr::Expr;
use jscop_isl::Result;
use jscop_model::{AccessId, Tree};

use crate::copies::buffers::{self, Expansion, Operand, Site};
use crate::copies::pack::{Digit, Packing, Span, packing};
use crate::layout::around::Strip;
use crate::layout::arrangement::Kernel;
use crate::layout::build::Builder;
use crate::layout::panels::Resident;
use crate::nests::privatize::Temporary;
use crate::profile::pattern::Pattern;

impl<'a> Builder<'a> {
    /// Each of `accesses` is a member and a position among its accesses.
    fn sites(&self, accesses: &[(usize, usize)]) -> Vec<Site<'a>> {
        let site = |&(member, position): &(usize, usize)| {
            let member = self.problem.member(member);
            (AccessId { statement: member.statement, position }, &member.counters[..])
        };
        accesses.iter().map(site).collect()
    }

    /// The buffer, and the loops that fill it.
    pub fn pack(
        &mut self,
        kernel: &Kernel,
        position: usize,
        times: &[Expr],
    ) -> Result<(usize, Tree)> {
        let pattern = &kernel.group.patterns[position];
        let packing = packing(&kernel.group, &kernel.shape, pattern).expect("it can be packed");
        self.move_to_buffer(&kernel.members, pattern, &packing, times)
    }

    /// The buffer for a panel's resident cells, and the loops that fill it and copy it back.
    pub fn keep_resident(
        &mut self,
        strip: &Strip,
        times: &[Expr],
    ) -> Result<Option<(usize, [Tree; 2])>> {
        let Some(Resident { cell, across, along: (along, length) }) = &strip.resident else {
            return Ok(None);
        };
        let digits = [(*along, Span::Whole(length.clone())), (*across, Span::Tile(strip.width))];
        let digits = digits.map(|(depth, span)| Digit { depth, unit: 1, span });
        let lanes = self.problem.machine.lanes(cell.element_bytes as u32);
        let packing = Packing::new(&digits, Some((*across, lanes)), cell);
        let members = strip.positions.keys().copied().collect_vec();
        let (buffer, fill) = self.move_to_buffer(&members, cell, &packing, times)?;
        let drain = buffers::unpack(&mut self.proposal, &fill);
        Ok(Some((buffer, [fill, drain])))
    }

    /// Moves the members' accesses to `pattern`'s cell.
    fn move_to_buffer(
        &mut self,
        members: &[usize],
        pattern: &Pattern,
        packing: &Packing,
        times: &[Expr],
    ) -> Result<(usize, Tree)> {
        let readers = members.iter().flat_map(|member| {
            self.problem
                .member(*member)
                .patterns
                .iter()
                .positions(|other| other.is_same_cell(pattern))
                .map(|access| (*member, access))
        });
        let readers = readers.collect_vec();
        let (array, subscripts) = self.cells[readers[0].0][readers[0].1].clone();
        let operand = Operand {
            readers: self.sites(&readers),
            array,
            subscripts: subscripts.as_deref().unwrap_or_default(),
            iterations: readers
                .iter()
                .map(|(member, _)| self.problem.member(*member).iterations.clone())
                .reduce(|all, some| all.union(&some))
                .expect("the operand is read"),
        };
        let (buffer, copy) = buffers::pack(&mut self.proposal, &operand, packing, times)?;
        for (member, access) in readers {
            self.cells[member][access] = (buffer, Some(packing.subscripts.clone()));
        }
        Ok((buffer, copy))
    }

    /// Gives each temporary a copy for each offset within the tiles of `spread`: the new arrays, and
    /// the loops that store the final values of those that are live.
    pub fn privatize<'t>(
        &mut self,
        temporaries: impl Iterator<Item = &'t Temporary>,
        spread: &[(usize, u32)],
        times: &[Expr],
    ) -> Result<(Vec<usize>, Vec<Tree>)> {
        let (mut arrays, mut copies) = (Vec::new(), Vec::new());
        for temporary in temporaries {
            let spread =
                spread.iter().copied().filter(|(depth, _)| *depth < temporary.depth).collect_vec();
            if spread.is_empty() && !(self.reorders_scalars() && temporary.sizes.is_empty()) {
                continue;
            }
            let users = temporary.users.iter().flat_map(|&member| {
                let own = self.cells[member].iter().positions(|(old, _)| *old == temporary.array);
                own.map(move |position| (member, position))
            });
            let users = users.collect_vec();
            let expansion = Expansion {
                users: self.sites(&users),
                array: temporary.array,
                sizes: &temporary.sizes,
                spread: &spread,
                last_writes: temporary.last_writes.as_ref(),
            };
            let (array, copy) = buffers::privatize(&mut self.proposal, &expansion, times)?;
            for (member, position) in users {
                let own = self.cells[member][position].1.take().unwrap_or_default();
                self.cells[member][position] = (array, Some([expansion.offsets(), own].concat()));
            }
            let name = self.proposal.arrays[temporary.array].source_name();
            let note = format!("`{name}` is private to each iteration");
            // LLVM often has several scalars for one variable.
            if self.notes.last() != Some(&note) {
                self.notes.push(note);
            }
            arrays.push(array);
            copies.extend(copy);
        }
        Ok((arrays, copies))
    }
}
