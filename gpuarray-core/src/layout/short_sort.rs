//! A sort for lists of axes, operands and the like. The standard ones are compiled anew for each
//! closure, which at thirty places is a tenth of the crate.

pub(crate) trait ShortSort<T> {
    /// A stable insertion sort, for a slice whose length has a small limit.
    fn sort_short_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> ShortSort<T> for [T] {
    fn sort_short_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        for next in 1..self.len() {
            let (wanted, mut place) = (key(&self[next]), next);
            while place > 0 && key(&self[place - 1]) > wanted {
                self.swap(place - 1, place);
                place -= 1;
            }
        }
    }
}
