//! The originals that were analysed last, since searches send one original many times.

use std::collections::VecDeque;
use std::rc::Rc;

use jscop_schema::Jscop;

use crate::{Analysed, Budgets, Error};

const CAPACITY: usize = 16;

/// The most recently used comes first.
#[derive(Default)]
pub struct Originals(VecDeque<Rc<Analysed>>);

impl Originals {
    pub fn analyse(&mut self, file: &Jscop, budgets: &Budgets) -> Result<Rc<Analysed>, Error> {
        let position = self.0.iter().position(|known| known.file == *file);
        let analysed = match position.and_then(|position| self.0.remove(position)) {
            Some(known) => known,
            None => Rc::new(Analysed::new(file.clone(), budgets)?),
        };
        self.0.push_front(Rc::clone(&analysed));
        self.0.truncate(CAPACITY);
        Ok(analysed)
    }
}
