//! Shows an answer while it is written, and takes each item of its list as soon as that is finished.

mod model;

use llm_output::LlmOutput;
use llm_output::ask::AskEvent;
use serde::Deserialize;

#[derive(Deserialize, LlmOutput)]
#[llm(partial)]
struct Recipe {
    dish: String,
    #[llm(length(min = 3, max = 4))]
    ingredients: Vec<String>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut stream = model::client()?.ask::<Recipe>("Name a soup and its main ingredients.").stream();
    let mut dish = None;
    while let Some(event) = stream.next().await {
        let event = event.map_err(|error| error.to_string())?;
        if let AskEvent::Attempt { .. } | AskEvent::Withdrawn = event {
            println!("starting afresh");
        }
        let so_far = stream.partial().and_then(|recipe: PartialRecipe| recipe.dish);
        if so_far != dish {
            dish = so_far;
            dish.iter().for_each(|dish| println!("dish so far: {dish}"));
        }
        for ingredient in stream.items_in::<String>("ingredients").into_iter().flatten() {
            println!("buy: {ingredient}");
        }
        if let AskEvent::Done(recipe) = event {
            println!("checked: {} of {} ingredients", recipe.dish, recipe.ingredients.len());
        }
    }
    Ok(())
}
