//! Which keys an object must have, and how many. The one-pass path, the fitter and the rules all ask here.

use super::shape::Count;

/// Keys are named by their position among the object's.
#[derive(Debug)]
pub struct Presence {
    keys: Vec<Need>,
    count: Count,
    /// One bit for each required key, where having those is all that it takes.
    bits: Option<u64>,
}

#[derive(Clone, Debug, Default)]
struct Need {
    is_required: bool,
    /// The keys beside which it must stand.
    beside: Vec<usize>,
}

/// Why a key must be there.
#[derive(Clone, Copy, PartialEq)]
pub enum Lack {
    Required,
    /// This other key is there.
    Beside(usize),
}

impl Presence {
    /// For `keys` keys. Each pair of `dependent` is a key, and one that must be there when it is.
    pub fn new(keys: usize, required: &[usize], dependent: &[(usize, usize)], count: Count) -> Presence {
        let mut needs = vec![Need::default(); keys];
        required.iter().for_each(|key| needs[*key].is_required = true);
        dependent.iter().for_each(|(present, needed)| needs[*needed].beside.push(*present));
        let is_simple = count == Count::ANY && dependent.is_empty() && keys <= 64;
        let bits = is_simple.then(|| required.iter().fold(0, |bits, key| bits | 1 << key));
        Presence { keys: needs, count, bits }
    }

    /// Why the absent `key` must be there, if it must. `has` says which others are.
    pub fn lack(&self, key: usize, has: &dyn Fn(usize) -> bool) -> Option<Lack> {
        let need = &self.keys[key];
        if need.is_required {
            return Some(Lack::Required);
        }
        need.beside.iter().copied().find(|other| has(*other)).map(Lack::Beside)
    }

    /// The bounds on the number of keys, if the object breaks them. `keys` counts its keys.
    pub fn broken_count(&self, keys: &dyn Fn() -> usize) -> Option<Count> {
        Some(self.count).filter(|count| *count != Count::ANY && !count.allows(keys()))
    }

    /// Whether [`Presence::is_met_by`] can tell.
    pub fn is_simple(&self) -> bool {
        self.bits.is_some()
    }

    /// Whether an object with the keys of these bits is sure to have all that it needs.
    #[inline]
    pub fn is_met_by(&self, present: u64) -> bool {
        self.bits.is_some_and(|required| present & required == required)
    }
}
