//! Within a crate the compiler does not keep the layers apart, so this does.

use std::path::Path;

/// The modules of `llm-output-core`, each of which may name only those before it.
const LAYERS: [&str; 6] = ["schema", "fit", "sources", "ballot", "parser", "stream"];

/// The code of each file under `folder`, without its tests.
fn code_in(folder: &Path) -> Vec<(String, String)> {
    let of_entry = |entry: std::fs::DirEntry| match std::fs::read_to_string(entry.path()) {
        Ok(text) => vec![(entry.path().display().to_string(), text.split("#[cfg(test)]").take(1).collect())],
        Err(_) => code_in(&entry.path()),
    };
    folder.read_dir().unwrap().map(Result::unwrap).flat_map(of_entry).collect()
}

#[test]
fn no_layer_names_one_above_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../runtime/core/src");
    for (index, layer) in LAYERS.into_iter().enumerate() {
        for (file, code) in code_in(&root.join(layer)) {
            let above = LAYERS[index + 1..].iter().find(|above| code.contains(&format!("crate::{above}")));
            assert_eq!(above, None, "{file}");
        }
    }
}
