//! Precision against recall as an SVG picture.

use std::fmt::Write;

use super::score::{FieldScore, Score};

/// They can be told apart by the colour-blind too.
const COLOURS: [&str; 5] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"];
const MARKED_THRESHOLDS: [f64; 3] = [0.5, 0.9, 0.99];
// The plot, in pixels.
const LEFT: f64 = 64.0;
const TOP: f64 = 20.0;
const WIDTH: f64 = 540.0;
const HEIGHT: f64 = 320.0;
const LEGEND_TOP: usize = 405;
const LEGEND_LINE: usize = 20;

fn place(recall: f64, precision: f64) -> (f64, f64) {
    (LEFT + WIDTH * recall, TOP + HEIGHT * (1.0 - precision))
}

fn place_of(score: FieldScore) -> Option<(f64, f64)> {
    Some(place(score.recall().value()?, score.precision().value()?))
}

fn escaped(text: &str) -> String {
    text.replace(char::is_control, " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn axes(svg: &mut String) -> std::fmt::Result {
    for percent in (0..=100).step_by(20) {
        let (x, y) = place(f64::from(percent) / 100.0, f64::from(percent) / 100.0);
        writeln!(svg, r##"<path d="M{x:.0} {TOP}v{HEIGHT}M{LEFT} {y:.0}h{WIDTH}" stroke="#ddd"/>"##)?;
        writeln!(svg, r#"<text x="{x:.0}" y="{}" text-anchor="middle">{percent}%</text>"#, TOP + HEIGHT + 18.0)?;
        writeln!(svg, r#"<text x="{}" y="{:.0}" text-anchor="end">{percent}%</text>"#, LEFT - 6.0, y + 4.0)?;
    }
    let (x, y) = place(0.5, 0.5);
    writeln!(svg, r#"<text x="{x}" y="{}" text-anchor="middle">recall</text>"#, TOP + HEIGHT + 40.0)?;
    writeln!(svg, r#"<text transform="translate(16 {y}) rotate(-90)" text-anchor="middle">precision</text>"#)
}

fn draw(svg: &mut String, scores: &[Score]) -> std::fmt::Result {
    let curves: Vec<_> = scores.iter().filter_map(|score| Some((score.name(), score.curve()?))).collect();
    let size = format!(r#"width="640" height="{}""#, LEGEND_TOP + LEGEND_LINE * curves.len());
    writeln!(svg, r#"<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">"#)?;
    writeln!(svg, "<title>Precision against recall, as the threshold on confidence moves</title>")?;
    writeln!(svg, r#"<rect {size} fill="white"/>"#)?;
    axes(svg)?;
    for (index, (name, curve)) in curves.iter().enumerate() {
        let colour = COLOURS[index % COLOURS.len()];
        let places = curve.points().filter_map(|(_, score)| place_of(score));
        let mut points: Vec<String> = places.map(|(x, y)| format!("{x:.0},{y:.0}")).collect();
        points.dedup();
        writeln!(svg, r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2"/>"#, points.join(" "))?;
        for threshold in MARKED_THRESHOLDS {
            let Some((x, y)) = place_of(curve.at(threshold)) else { continue };
            writeln!(svg, r#"<circle cx="{x:.0}" cy="{y:.0}" r="4" fill="{colour}"/>"#)?;
            writeln!(svg, r#"<text x="{:.0}" y="{:.0}" fill="{colour}">{threshold}</text>"#, x + 6.0, y - 6.0)?;
        }
        let y = LEGEND_TOP + LEGEND_LINE * index;
        writeln!(svg, r#"<text x="{LEFT}" y="{y}" fill="{colour}">{}</text>"#, escaped(name))?;
    }
    writeln!(svg, "</svg>")
}

/// An SVG picture of precision against recall, with a line for each score that has a [`curve`](Score::curve).
pub fn chart(scores: &[Score]) -> String {
    let mut svg = String::new();
    // A string takes all that is written to it.
    let _ = draw(&mut svg, scores);
    svg
}
