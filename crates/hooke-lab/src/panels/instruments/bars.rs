//! The energy bars.

use hooke::internal::{self, figure};

use super::chart::{Chart, Curve, Style};
use super::traces::RECENT;
use crate::session::Member;

/// The heights at one reading, in joules.
#[derive(Clone, Copy)]
struct Account {
    kinetic: f64,
    potential: f64,
    heat: f64,
    work: f64,
}

type Bar = (&'static str, Option<usize>, fn(Account) -> f64);

pub fn chart(
    Member {
        simulation,
        history,
        ..
    }: &Member,
) -> Chart {
    // A potential's zero is arbitrary, and a deep one would dwarf the trade between the two kinds.
    let lowest = || internal::lowest_potential(simulation).map_or(0.0, |own| own.min(0.0));
    let floor = *history.lowest_potential.get_or_init(lowest);
    let (loses, last) = (
        !simulation.scene().is_conservative(),
        history.readings.back(),
    );
    let work = last.map_or(0.0, |own| own.work);
    let energies = history.values("kinetic").zip(history.values("potential"));
    let accounts = energies
        .zip(history.latest_first())
        .map(|((kinetic, potential), reading)| {
            let work = if work.is_nan() { 0.0 } else { reading.work };
            // What a conservative model seems to lose is the method's error.
            let heat = if loses { work - reading.drift } else { 0.0 };
            Account {
                kinetic,
                potential: potential - floor,
                heat,
                work,
            }
        });
    let accounts: Vec<Account> = accounts
        .take(history.count_since_edit().min(RECENT))
        .collect();
    let mut bars: Vec<Bar> = vec![
        ("kinetic", Some(0), |own| own.kinetic),
        ("potential", Some(1), |own| own.potential),
    ];
    let heat = if work.is_nan() { "net loss" } else { "heat" };
    bars.extend(loses.then_some::<Bar>((heat, Some(4), |own| own.heat)));
    bars.push(("total", None, |own| own.kinetic + own.potential + own.heat));
    let is_driven = work != 0.0 && !work.is_nan();
    bars.extend(is_driven.then_some::<Bar>(("work", Some(2), |own| own.work)));
    // The scale holds all that was seen lately, so that it stands still.
    let seen = || {
        bars.iter()
            .flat_map(|bar| accounts.iter().copied().map(bar.2))
    };
    let reach = [f64::min, f64::max].map(|outer| [f64::NAN, seen().fold(0.0, outer)]);
    let curve = |(index, &(name, color, height)): (usize, &Bar)| Curve {
        name: name.to_owned(),
        color,
        style: Style::Bar,
        points: Vec::from_iter(accounts.first().map(|&now| [index as f64, height(now)])),
    };
    let remarks = [
        is_driven.then(|| "The total grows by the drive's work.".to_owned()),
        (floor < 0.0).then(|| format!("From a potential of {} J", figure(floor, 3))),
    ];
    Chart {
        y: "energy (J)".to_owned(),
        curves: bars.iter().enumerate().map(curve).collect(),
        reach: reach.into(),
        remark: remarks.into_iter().flatten().collect::<Vec<_>>().join(" "),
        ..Chart::default()
    }
}
