//! The variables that are visible, block within block. None hides another.

use std::collections::HashMap;

pub struct Scopes<'n, T> {
    visible: HashMap<&'n str, T>,
    in_order: Vec<&'n str>,
}

/// The start of a block.
pub struct Mark(usize);

impl<'n, T> Scopes<'n, T> {
    pub fn new() -> Self {
        Self { visible: HashMap::new(), in_order: Vec::new() }
    }

    pub fn get(&mut self, name: &str) -> Option<&mut T> {
        self.visible.get_mut(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &'n str> {
        self.in_order.iter().copied()
    }

    /// Adds a variable, or gives the one that has its name.
    pub fn declare(&mut self, name: &'n str, variable: T) -> Result<(), &T> {
        if self.visible.contains_key(name) {
            return Err(&self.visible[name]);
        }
        self.visible.insert(name, variable);
        self.in_order.push(name);
        Ok(())
    }

    /// Changes a variable that is visible.
    pub fn replace(&mut self, name: &'n str, variable: T) {
        self.visible.insert(name, variable);
    }

    pub fn enter(&self) -> Mark {
        Mark(self.in_order.len())
    }

    /// Ends a block, and gives the variables that were declared in it.
    pub fn leave(&mut self, start: Mark) -> Vec<T> {
        self.in_order.drain(start.0..).flat_map(|name| self.visible.remove(name)).collect()
    }
}
