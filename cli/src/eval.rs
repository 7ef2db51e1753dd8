//! `eval`: how true one or more models are, on texts whose right answers are known.

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use llm_output::Schema;
use llm_output::ask::eval::{self, Case, Score, Share};
use llm_output::ask::{Batch, Recorder, Replay};

use crate::args::Eval;
use crate::asker::{Asker, provider, verdict};
use crate::failure::{Blame, Failure, inert, one_line};
use crate::{cases, input, thresholds};

/// The recording of `model` in `folder`.
fn recording(folder: &Path, model: &str) -> PathBuf {
    folder.join(model.replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_") + ".jsonl")
}

/// The name of the model at `index`, with a number if an earlier one has it too.
fn name(models: &[String], index: usize) -> String {
    match models[..index].iter().filter(|earlier| **earlier == models[index]).count() {
        0 => models[index].clone(),
        earlier => format!("{} ({})", models[index], earlier + 1),
    }
}

fn asker(args: &Eval, index: usize, schema: &Schema, examples: &[Case]) -> Result<Asker, Failure> {
    let (model, name) = (&args.model[index], name(&args.model, index));
    if let Some(folder) = &args.replay {
        let replay = Replay::open(recording(folder, &name)).map_err(Failure::usage)?;
        return Ok(Asker::of(replay, schema.clone(), examples, &args.calling));
    }
    let url = args.base_url.get(index).or(args.base_url.first()).filter(|url| *url != "-");
    let provider = provider(model, url.map(String::as_str), &args.calling.server)?;
    let Some(folder) = &args.record else { return Ok(Asker::of(provider, schema.clone(), examples, &args.calling)) };
    let recorder = std::fs::create_dir_all(folder).and_then(|()| Recorder::new(provider, recording(folder, &name)));
    let recorder =
        recorder.map_err(|error| Failure::usage(format!("cannot record in {}: {error}", folder.display())))?;
    Ok(Asker::of(recorder, schema.clone(), examples, &args.calling))
}

/// A call that the provider failed says nothing of the model, so the first of them is kept for the exit code.
fn measure(args: &Eval, name: String, asker: &Asker, cases: &[Case]) -> Result<(Score, Option<String>), Failure> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len}, {eta} left");
    let bar = ProgressBar::new(cases.len() as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.set_message(inert(&name));
    let mut score = Score::new(&name);
    let mut trouble = None;
    let ask = |case: &Case| asker.ask(case.text()).hold_out(case.text()).confidence(thresholds::are_wanted(args));
    let mut batch = Batch::new(cases.iter().map(ask), args.concurrency.get());
    for case in cases {
        let Some(outcome) = pollster::block_on(batch.next()) else { break };
        match &outcome {
            Err(error) if error.is_lasting() => {
                bar.finish_and_clear();
                let message = one_line(&format!("error[{}]: {name}: {error}", error.kind()));
                return Err(Failure { blame: Blame::Provider, message });
            }
            Err(error) if verdict(error).0 == Blame::Provider => {
                trouble.get_or_insert_with(|| format!("error[{}]: {name}, {}: {error}", error.kind(), case.id()));
            }
            _ => {}
        }
        score.add(case, &outcome);
        bar.inc(1);
    }
    bar.finish_and_clear();
    Ok((score, trouble))
}

fn misses(score: &Score) -> String {
    let lines =
        score.misses().iter().map(|miss| one_line(&format!("  {}: {}", miss.id(), miss.differences().join("; "))));
    let heading = (!score.misses().is_empty()).then(|| one_line(&format!("Missed by {}:", score.name())));
    heading.map(|heading| format!("\n{heading}")).into_iter().chain(lines).map(|line| line + "\n").collect()
}

/// A sentence for each share that is below its threshold. Precision and recall have no fault where no value was
/// given or expected.
fn shortfalls(args: &Eval, score: &Score) -> Vec<String> {
    let fields = score.all_fields();
    let rows: [(&str, Share, Option<f64>); 3] = [
        ("the right share", score.right(), args.min_right),
        ("precision", fields.precision(), args.min_precision),
        ("recall", fields.recall(), args.min_recall),
    ];
    let short = |(what, share, least): (&str, Share, Option<f64>)| {
        let reached = share.value().unwrap_or(if fields.recall().of() > 0 { 0.0 } else { 1.0 });
        let least = least.filter(|least| reached < *least)?;
        Some(format!("{}: {what} is {} of {}, below {least}", score.name(), share.count(), share.of()))
    };
    rows.into_iter().filter_map(short).collect()
}

pub fn run(args: &Eval) -> Result<(), Failure> {
    if args.base_url.len() > 1 && args.base_url.len() != args.model.len() {
        return Err(Failure::usage(
            "give --base-url once for all models, or once for each, with - for a provider's own",
        ));
    }
    let (schema, path) = (input::schema(&args.schema)?, args.file.as_deref());
    let cases = cases::read(path)?;
    let examples = cases::examples(&args.calling, &schema)?;
    let askers =
        (0..args.model.len()).map(|index| asker(args, index, &schema, &examples)).collect::<Result<Vec<_>, _>>()?;
    let (mut scores, mut trouble) = (Vec::new(), None);
    for (index, asker) in askers.iter().enumerate() {
        // What the other models have been paid for is still shown.
        match measure(args, name(&args.model, index), asker, &cases) {
            Ok((score, failed)) => {
                scores.push(score);
                trouble =
                    trouble.or(failed.map(|message| Failure { blame: Blame::Provider, message: one_line(&message) }));
            }
            Err(failure) => trouble = trouble.or(Some(failure)),
        }
    }
    if args.json {
        input::print(&format!(
            "{}\n",
            inert(&serde_json::to_string(&thresholds::beside(args, &scores)).map_err(Failure::usage)?)
        ))?;
    } else if !scores.is_empty() {
        input::print(
            &(eval::table(&scores) + &thresholds::text(args, &scores) + &scores.iter().map(misses).collect::<String>()),
        )?;
    }
    let unrated = thresholds::finish(args, &scores).err();
    let short: Vec<String> = scores.iter().flat_map(|score| shortfalls(args, score)).collect();
    let below = (!short.is_empty()).then(|| Failure::refused(format!("error[threshold]: {}", short.join("; "))));
    trouble.or(unrated).or(below).map_or(Ok(()), Err)
}
