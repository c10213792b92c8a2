//! Keeps the formulas that are costly to build.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;

use gpuarray_core::internal::Function;

const MOST_KEYS: usize = 256;

/// What `build` gives for a `key`. Each caller's closure has its own table, emptied when full.
pub(super) fn cached<K, B>(key: K, build: B) -> Function
where
    K: Hash + Eq + 'static,
    B: FnOnce() -> Function + 'static,
{
    thread_local! {
        static TABLES: RefCell<HashMap<TypeId, Box<dyn Any>>> = RefCell::default();
    }
    TABLES.with_borrow_mut(|tables| {
        let empty = || Box::new(HashMap::<K, Function>::new()) as Box<dyn Any>;
        let table = tables.entry(TypeId::of::<(K, B)>()).or_insert_with(empty);
        let table: &mut HashMap<K, Function> = table.downcast_mut().expect("its type is its key");
        if table.len() > MOST_KEYS {
            table.clear();
        }
        table.entry(key).or_insert_with(build).clone()
    })
}
