//! Whether a text is another one in fewer words: `Two-day battery` and `The battery lasts for two days`.

/// Shorter runs are shared by chance.
const RUN: usize = 5;

/// Each run of five letters in `leaf`, which has no spaces.
pub(super) fn runs(leaf: &str) -> Vec<&str> {
    let mut borders: Vec<usize> = leaf.char_indices().map(|(at, _)| at).collect();
    borders.push(leaf.len());
    let all = borders.windows(RUN + 1).map(|borders| &leaf[borders[0]..borders[RUN]]);
    all.filter(|run| run.chars().all(char::is_alphabetic)).collect()
}

/// Whether a quarter of the runs in `leaves` are known.
pub(super) fn is_drawn_from(leaves: &[String], is_known: &dyn Fn(&str) -> bool) -> bool {
    let all: Vec<&str> = leaves.iter().flat_map(|leaf| runs(leaf)).collect();
    let known = all.iter().filter(|run| is_known(run)).count();
    known > 0 && 4 * known >= all.len()
}
