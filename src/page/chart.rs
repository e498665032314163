//! Charts as SVG: points on linear or logarithmic axes, and stacked bars.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::printable;
use crate::report::Costs;
use crate::units;

type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

const WIDTH: u32 = 860;
const FONT: (&str, u32) = ("sans-serif", 16);
const INK: RGBColor = RGBColor(27, 31, 36);
const GRID: RGBColor = RGBColor(228, 231, 235);
/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(120, 120, 120),
];

pub(crate) enum Chart {
    Plot(Plot),
    Bars(Bars),
}

impl Chart {
    /// `None` where there is nothing to draw.
    pub(super) fn svg(&self) -> Option<String> {
        let height = match self {
            Self::Plot(_) => 480,
            Self::Bars(bars) => 130 + 26 * bars.rows.len() as u32,
        };
        let mut svg = String::new();
        let canvas = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        canvas.fill(&WHITE).ok()?;
        let drawn = match self {
            Self::Plot(plot) => plot.draw(&canvas),
            Self::Bars(bars) => bars.draw(&canvas),
        };
        drawn.ok().and(canvas.present().ok())?;
        drop(canvas);
        Some(svg)
    }
}

pub(crate) struct Axis {
    title: String,
    /// Tick positions for a logarithmic axis, where powers of ten would read badly.
    marks: &'static [f64],
    format: fn(f64) -> String,
}

impl Axis {
    pub(crate) fn seconds(title: &str) -> Self {
        const YEAR: f64 = 365.25 * 86_400.0;
        let marks = &[
            1e-6,
            1e-3,
            0.01,
            0.1,
            1.0,
            10.0,
            60.0,
            600.0,
            3600.0,
            86_400.0,
            864_000.0,
            8.64e6,
            YEAR,
            10.0 * YEAR,
            100.0 * YEAR,
        ];
        Self {
            title: title.into(),
            marks,
            format: units::seconds,
        }
    }

    pub(crate) fn bytes(title: &str) -> Self {
        Self {
            format: |bytes| units::bytes(bytes.round() as u64),
            ..Self::number(title)
        }
    }

    pub(crate) fn number(title: &str) -> Self {
        Self {
            title: printable(title),
            marks: &[],
            format: units::rounded,
        }
    }

    /// Without the zeros that only pad a round figure.
    fn label(&self, value: f64) -> String {
        let text = (self.format)(value);
        let (number, unit) = text.split_at(text.find(' ').unwrap_or(text.len()));
        match number.contains('.') && !number.contains('e') {
            true => format!(
                "{}{unit}",
                number.trim_end_matches('0').trim_end_matches('.')
            ),
            false => text,
        }
    }
}

/// Where values lie along one axis: logarithmic if they span more than a factor of 20.
struct Scale {
    is_log: bool,
    range: Range<f64>,
    ticks: Vec<f64>,
}

impl Scale {
    fn fit(axis: &Axis, values: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let high = values.clone().reduce(f64::max)?;
        let lowest = values.clone().reduce(f64::min)?;
        let low = values.filter(|&value| value > 0.0).fold(high, f64::min);
        if low <= 0.0 || high < 20.0 * low {
            return Some(Self::linear(lowest.min(0.0), high));
        }
        let margin = 0.06 * (high / low).log10();
        let range = low.log10() - margin..high.log10() + margin;
        let marks = axis.marks.iter().map(|mark| mark.log10());
        let mut ticks: Vec<_> = marks.filter(|tick| range.contains(tick)).collect();
        if ticks.len() < 2 {
            let powers = range.start.ceil() as i32..=range.end.floor() as i32;
            ticks = powers
                .step_by((range.end - range.start) as usize / 9 + 1)
                .map(f64::from)
                .collect();
        }
        Some(Self {
            is_log: true,
            range,
            ticks,
        })
    }

    fn linear(low: f64, high: f64) -> Self {
        let span = if high > low { high - low } else { 1.0 };
        let power = 10f64.powf((span / 8.0).log10().floor());
        let steps = [1.0, 2.0, 5.0].map(|factor| factor * power);
        let step = steps
            .into_iter()
            .find(|step| span / step <= 8.0)
            .unwrap_or(10.0 * power);
        let range = low..low + 1.06 * span;
        let ticks = (0..10).map(|tick| ((low / step).ceil() + f64::from(tick)) * step);
        let ticks = ticks.filter(|tick| range.contains(tick)).collect();
        Self {
            is_log: false,
            range,
            ticks,
        }
    }

    fn place(&self, value: f64) -> Option<f64> {
        Some(if self.is_log { value.log10() } else { value }).filter(|place| place.is_finite())
    }

    fn value(&self, place: f64) -> f64 {
        if self.is_log {
            10f64.powf(place) * (1.0 + 1e-9)
        } else {
            place
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    Dots,
    /// Dots joined by a line.
    Line,
    /// A faint line to compare points with.
    Guide,
    /// A ring around points that other series drew.
    Rings,
}

pub(crate) struct Series {
    pub(crate) name: String,
    pub(crate) style: Style,
    /// Each with a label, which may be empty.
    pub(crate) points: Vec<(f64, f64, String)>,
}

pub(crate) struct Plot {
    pub(crate) title: String,
    pub(crate) x: Axis,
    pub(crate) y: Axis,
    pub(crate) series: Vec<Series>,
}

impl Plot {
    fn draw(&self, canvas: &Canvas<'_>) -> Drawn {
        let points = self.series.iter().flat_map(|series| &series.points);
        let x = Scale::fit(&self.x, points.clone().map(|point| point.0)).ok_or("no points")?;
        let y = Scale::fit(&self.y, points.map(|point| point.1)).ok_or("no points")?;
        let chart =
            frame(canvas, &self.title, 90).build_cartesian_2d(x.range.clone(), y.range.clone())?;
        let pixel = |x: f64, y: f64| chart.backend_coord(&(x, y));
        let (corner, opposite) = (
            pixel(x.range.start, y.range.start),
            pixel(x.range.end, y.range.end),
        );
        for &tick in &x.ticks {
            vertical_rule(
                canvas,
                pixel(tick, y.range.start),
                opposite.1,
                &self.x.label(x.value(tick)),
            )?;
        }
        for &tick in &y.ticks {
            let at = pixel(x.range.start, tick);
            canvas.draw(&PathElement::new([at, (opposite.0, at.1)], GRID))?;
            write(
                canvas,
                &self.y.label(y.value(tick)),
                (at.0 - 8, at.1),
                HPos::Right,
            )?;
        }
        write(
            canvas,
            &self.x.title,
            ((corner.0 + opposite.0) / 2, corner.1 + 38),
            HPos::Center,
        )?;
        let upright = FONT
            .into_font()
            .transform(FontTransform::Rotate270)
            .color(&INK);
        let upright = upright.pos(Pos::new(HPos::Center, VPos::Center));
        canvas.draw_text(&self.y.title, &upright, (16, (corner.1 + opposite.1) / 2))?;

        let (mut legend, mut labels) = (Vec::new(), Vec::new());
        for (series, colour) in self.series.iter().zip(COLOURS.into_iter().cycle()) {
            let mut path = Vec::new();
            for (across, up, label) in &series.points {
                let at = x.place(*across).zip(y.place(*up)).map(|(x, y)| pixel(x, y));
                path.extend(at);
                labels.extend(
                    at.filter(|_| !label.is_empty())
                        .map(|at| (at, label.as_str())),
                );
            }
            let colour = if series.style == Style::Guide {
                COLOURS[COLOURS.len() - 1]
            } else {
                colour
            };
            match series.style {
                Style::Line => {
                    canvas.draw(&PathElement::new(path.clone(), colour.stroke_width(2)))?
                }
                Style::Guide => canvas.draw(&PathElement::new(path.clone(), colour))?,
                Style::Dots | Style::Rings => {}
            }
            for &at in path.iter().filter(|_| series.style != Style::Guide) {
                canvas.draw(&marker(at, series.style, colour))?;
            }
            legend.extend((!path.is_empty()).then_some((
                series.name.as_str(),
                series.style,
                colour,
            )));
        }
        write_labels(canvas, &labels)?;
        write_legend(canvas, &legend)
    }
}

pub(crate) struct Bars {
    title: String,
    parts: Vec<String>,
    rows: Vec<(String, Vec<f64>)>,
    /// Whether each bar is drawn as shares of its own total, for totals of very different sizes.
    as_shares: bool,
}

impl Bars {
    /// A bar for each run, and a part for each stage.
    pub(crate) fn of_stages<'a>(
        title: &str,
        runs: impl Iterator<Item = (String, &'a Costs)>,
        as_shares: bool,
    ) -> Self {
        let stages = |costs: &Costs| {
            costs
                .stages()
                .into_iter()
                .filter(|(name, _)| *name != "server")
        };
        let rows = runs.map(|(name, costs)| {
            (
                name,
                stages(costs).map(|(_, stage)| stage.seconds).collect(),
            )
        });
        Self {
            title: title.into(),
            parts: stages(&Costs::default())
                .map(|(name, _)| name.replace('_', " "))
                .collect(),
            rows: rows.collect(),
            as_shares,
        }
    }

    fn draw(&self, canvas: &Canvas<'_>) -> Drawn {
        let totals: Vec<f64> = self
            .rows
            .iter()
            .map(|(_, parts)| parts.iter().sum())
            .collect();
        let longest = totals
            .iter()
            .copied()
            .reduce(f64::max)
            .filter(|&longest| longest > 0.0);
        let longest = longest.ok_or("no time")?;
        let widest = self
            .rows
            .iter()
            .map(|(name, _)| text_width(name))
            .max()
            .unwrap_or(0);
        let rows = 0.0..self.rows.len() as f64;
        let chart = frame(canvas, &self.title, widest.min(300) + 10)
            .build_cartesian_2d(0.0..1.1, rows.clone())?;
        let pixel = |x: f64, row: f64| chart.backend_coord(&(x, rows.end - row));
        for (row, ((name, parts), total)) in (0..).map(f64::from).zip(self.rows.iter().zip(totals))
        {
            let full = if self.as_shares { total } else { longest };
            let mut start = 0.0;
            for (part, colour) in parts.iter().zip(COLOURS) {
                let end = start + part / full.max(f64::MIN_POSITIVE);
                canvas.draw(&Rectangle::new(
                    [pixel(start, row + 0.15), pixel(end, row + 0.85)],
                    colour.filled(),
                ))?;
                start = end;
            }
            write(canvas, name, pixel(-0.01, row + 0.5), HPos::Right)?;
            write(
                canvas,
                &units::seconds(total),
                pixel(start + 0.01, row + 0.5),
                HPos::Left,
            )?;
        }
        let parts = self.parts.iter().zip(COLOURS);
        write_legend(
            canvas,
            &parts
                .map(|(name, colour)| (&**name, Style::Dots, colour))
                .collect::<Vec<_>>(),
        )
    }
}

fn frame<'a, 'b, 'c>(
    canvas: &'a Canvas<'c>,
    title: &str,
    left: i32,
) -> ChartBuilder<'a, 'b, SVGBackend<'c>> {
    let mut builder = ChartBuilder::on(canvas);
    builder
        .caption(printable(title), (FONT.0, 20))
        .margin(10)
        .margin_right(30);
    builder.margin_left(left).margin_bottom(80);
    builder
}

fn marker(at: (i32, i32), style: Style, colour: RGBColor) -> Circle<(i32, i32), i32> {
    match style {
        Style::Rings => Circle::new(at, 8, INK),
        _ => Circle::new(at, 4, colour.filled()),
    }
}

fn vertical_rule(canvas: &Canvas<'_>, foot: (i32, i32), top: i32, label: &str) -> Drawn {
    canvas.draw(&PathElement::new([foot, (foot.0, top)], GRID))?;
    write(canvas, label, (foot.0, foot.1 + 14), HPos::Center)
}

fn write(canvas: &Canvas<'_>, text: &str, at: (i32, i32), anchor: HPos) -> Drawn {
    let style = FONT
        .into_font()
        .color(&INK)
        .pos(Pos::new(anchor, VPos::Center));
    Ok(canvas.draw_text(&printable(text), &style, at)?)
}

/// A generous guess, since the reader's font is unknown.
fn text_width(text: &str) -> i32 {
    text.chars().count() as i32 * 15 / 2
}

/// Puts each label beside its point, or leaves it out where earlier ones have taken the room.
fn write_labels(canvas: &Canvas<'_>, labels: &[((i32, i32), &str)]) -> Drawn {
    let mut taken: Vec<_> = labels
        .iter()
        .map(|&((x, y), _)| (x - 6..x + 6, y))
        .collect();
    for &((x, y), text) in labels {
        let width = text_width(text);
        let spots = [0, -15, 15]
            .into_iter()
            .flat_map(|rise| [(x + 11, y + rise), (x - 11 - width, y + rise)]);
        let mut spots = spots.filter(|&(left, _)| left > 90 && left + width < WIDTH as i32);
        let is_free = |&(left, y): &(i32, i32)| {
            let clear = |(span, row): &(Range<i32>, i32)| {
                (row - y).abs() > 13 || span.end < left || left + width < span.start
            };
            taken.iter().all(clear)
        };
        if let Some((left, y)) = spots.find(is_free) {
            match left > x {
                true => write(canvas, text, (left, y), HPos::Left)?,
                false => write(canvas, text, (left + width, y), HPos::Right)?,
            }
            taken.push((left..left + width, y));
        }
    }
    Ok(())
}

fn write_legend(canvas: &Canvas<'_>, entries: &[(&str, Style, RGBColor)]) -> Drawn {
    let width = |name: &str| text_width(name) + 34;
    let total: i32 = entries.iter().map(|(name, ..)| width(name)).sum();
    let (mut x, y) = (
        ((WIDTH as i32 - total) / 2).max(0) + 10,
        canvas.dim_in_pixel().1 as i32 - 16,
    );
    for &(name, style, colour) in entries {
        canvas.draw(&marker((x, y), style, colour))?;
        write(canvas, name, (x + 13, y), HPos::Left)?;
        x += width(name);
    }
    Ok(())
}
