//! Turns messages into checked bookings, two at a time, and accounts for the requests.

mod model;

use llm_output::LlmOutput;
use serde::Deserialize;

#[derive(Debug, Deserialize, LlmOutput)]
#[allow(dead_code, reason = "the fields are only printed")]
struct Booking {
    name: String,
    #[llm(range(min = 1))]
    guests: u8,
    date: chrono::NaiveDate,
}

const MESSAGES: [&str; 3] = [
    "Hello, this is Nora Quist. A table for 4 on 12 March 2027, please.",
    "2 guests, 2027-04-01, under the name Sam Okafor.",
    "Could you seat 6 of us on May 30, 2027? Thanks, Priya Nair",
];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let client = model::client()?;
    let requests = MESSAGES.map(|message| format!("Extract the booking.\n{message}"));
    for (message, result) in MESSAGES.iter().zip(client.batch::<Booking>(requests, 2).all().await) {
        match result {
            Ok(booking) => println!("{message}\n  {:?}", booking.value()),
            Err(error) if error.reply_error().is_some() => println!("{message}\n  no value: {error}"),
            Err(error) => return Err(error.to_string().into()),
        }
    }
    let stats = client.stats();
    println!("{} values from {} requests and {} tokens", stats.values, stats.requests, stats.tokens.total());
    Ok(())
}
