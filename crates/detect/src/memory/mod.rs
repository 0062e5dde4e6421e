//! Which cell of which array does each access reach?
//!
//! Takes the `Modeller`, and gives a [`Memory`]. Each address is followed back to a *root*: pointers
//! from before the region, and the tables of rows on the way. The offsets from one root give the
//! array's *shape*, which is its dimensions and strides. Arrays with different roots are taken to be
//! apart, which `guards` sees to.

mod addresses;
pub(crate) mod arrays;
pub(crate) mod effects;
mod fields;
pub(crate) mod inventory;
mod pieces;
mod roots;
mod rows;
pub(crate) mod scattered;
pub(crate) mod shapes;

use crate::domains::modeller::Modeller;
use crate::memory::arrays::Arrays;
use crate::memory::inventory::Inventory;
use crate::types::cells::Reference;
use crate::types::refusal::Result;

pub(crate) struct Memory<'a> {
    pub modeller: Modeller<'a>,
    pub inventory: Inventory,
    pub arrays: Arrays,
    /// The first cell of each of the inventory's accesses.
    pub cells: Vec<Reference>,
}

pub(crate) fn find(mut modeller: Modeller) -> Result<Memory> {
    let inventory = inventory::find(&mut modeller)?;
    let (arrays, cells) = Arrays::infer(&mut modeller, &inventory.accesses)?;
    rows::check_certain(&modeller, &inventory)?;
    Ok(Memory { modeller, inventory, arrays, cells })
}
