//! Writes the JavaScript that Node needs to load a module: `llm-output-wasm-test MODULE FOLDER`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, module, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("expected MODULE FOLDER".into());
    };
    Ok(wasm_bindgen_cli_support::Bindgen::new().input_path(module).nodejs(true)?.generate(folder)?)
}
