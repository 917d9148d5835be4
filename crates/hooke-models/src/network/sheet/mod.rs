//! XPBD on a regular grid, without gathers.
//!
//! Each lane owns a strip of columns: column c stands in slot c % slots and lane c / slots of its
//! row. A link then joins two whole vectors, and only the last slots need a shuffle. One sweep down
//! the rows moves the particles and corrects all their links while a few rows are in the cache. A
//! large sheet is cut into fixed bands of rows, which threads share, and the links between bands
//! come last. So neither the threads nor the vectors' width change the order of the corrections.

mod band;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::Arc;

use band::{Band, Plan, RowTables};
use hooke_ode::ErrorKind;
use hooke_ode::engine::{Settings, StepperState};
use hooke_simd::{Arithmetic, Lanes, Level, Simd, Vector, match_level};
use rayon::prelude::*;

use super::contact::Contacts;
use super::order::PARTICLES_FOR_THREADS;
use super::projection::factors;
use super::scheme::{External, Scheme};
use super::tethers::Tether;
use super::{LinkFamily, Network};
use crate::passes::Pass;

/// The smallest square sheet in bands, of 110 rows, then has work for four threads. The number is
/// fixed, so that the threads change no bit.
const ROWS_IN_A_BAND: usize = 32;

type Strips<S> = Lanes<S, 1>;

/// The links that join (row + `rows[0]`, column) to (row + `rows[1]`, column + `columns`), for
/// every row and column.
#[derive(Clone, Copy)]
pub struct LinkPattern {
    pub family: LinkFamily,
    pub rows: [usize; 2],
    pub columns: usize,
}

impl LinkPattern {
    pub const fn height(&self) -> usize {
        self.rows[0] + self.rows[1]
    }
}

/// In the order of their correction. The structural ones come last, and so end truest.
pub const LINK_PATTERNS: [LinkPattern; 6] = [
    LinkPattern {
        family: LinkFamily::Bend,
        rows: [0, 0],
        columns: 2,
    },
    LinkPattern {
        family: LinkFamily::Bend,
        rows: [0, 2],
        columns: 0,
    },
    LinkPattern {
        family: LinkFamily::Shear,
        rows: [0, 1],
        columns: 1,
    },
    LinkPattern {
        family: LinkFamily::Shear,
        rows: [1, 0],
        columns: 1,
    },
    LinkPattern {
        family: LinkFamily::Structural,
        rows: [0, 0],
        columns: 1,
    },
    LinkPattern {
        family: LinkFamily::Structural,
        rows: [0, 1],
        columns: 0,
    },
];

#[derive(Clone, Copy)]
pub struct Sheet {
    pub columns: usize,
    pub rows: usize,
    /// Of each pattern.
    pub rests: [f64; 6],
    /// Of each family.
    pub stiffness: [f64; 3],
}

impl Sheet {
    fn band_height(&self) -> usize {
        if self.columns * self.rows < PARTICLES_FOR_THREADS {
            self.rows
        } else {
            ROWS_IN_A_BAND
        }
    }

    /// The patterns and first rows of the links between bands.
    fn links_between_bands(&self) -> impl Iterator<Item = (usize, usize)> + use<> {
        let rows = self.rows;
        let across = |boundary: usize| {
            (0..6).flat_map(move |pattern| {
                (boundary - LINK_PATTERNS[pattern].height()..boundary)
                    .map(move |row| (pattern, row))
            })
        };
        (0..rows)
            .step_by(self.band_height())
            .skip(1)
            .flat_map(across)
            .filter(move |&(pattern, row)| row + LINK_PATTERNS[pattern].height() < rows)
    }
}

/// None where the network needs what only the general scheme has.
pub fn kernel(
    level: Level,
    network: &Arc<Network>,
    settings: &Settings,
) -> Option<Box<dyn Scheme>> {
    let is_undamped = network.links.first().is_none_or(|link| link.damping == 0.0);
    let sheet = network.sheet.filter(|_| {
        settings.iterations == 1
            && is_undamped
            && network.tear.is_none()
            && network.moves.is_empty()
            && !network.may_flutter()
    })?;
    let contacts = Contacts::new(network.clone(), network.touches_itself(settings.method));
    Some(match_level!(level, |simd| Box::new(SheetKernel::new(
        simd,
        network.clone(),
        sheet,
        contacts
    )) as Box<dyn Scheme>))
}

struct SheetKernel<S: Simd> {
    plan: Plan<S>,
    /// Row by row, each particle's place; and its velocity between passes, or its last place
    /// within one.
    x: Vec<[Strips<S>; 3]>,
    other: Vec<[Strips<S>; 3]>,
    contacts: Contacts,
}

impl<S: Simd> SheetKernel<S> {
    fn new(simd: S, network: Arc<Network>, sheet: Sheet, contacts: Contacts) -> Self {
        // In fours, a slot's place in the colouring is its columns' too.
        let slots = sheet
            .columns
            .div_ceil(Strips::<S>::COUNT)
            .next_multiple_of(4);
        let (m, (rows, shares, freedoms, tethers, air)) = (Vector(simd), Default::default());
        let cells = vec![[m.splat(0.0); 3]; slots * sheet.rows];
        Self {
            plan: Plan {
                m,
                network,
                sheet,
                slots,
                h: f64::NAN,
                rows,
                shares,
                freedoms,
                tethers,
                air,
                solids: Vec::new(),
                grab: None,
            },
            x: cells.clone(),
            other: cells,
            contacts,
        }
    }

    /// Works out each end's share of a link's correction. Rows with the same pins share their
    /// tables.
    fn set_step(&mut self, h: f64) {
        let Plan {
            m,
            ref network,
            sheet,
            slots,
            ref mut rows,
            ref mut shares,
            ref mut freedoms,
            ..
        } = self.plan;
        let inverse_mass =
            |row: usize, column: usize| network.inverse_mass(row * sheet.columns + column);
        let mut by_pins = HashMap::new();
        freedoms.clear();
        let freedom_table = |(row, pins)| {
            *by_pins.entry(pins).or_insert_with(|| {
                let mut freedom = vec![[m.splat(0.0)]; slots];
                scatter(&mut freedom, slots, sheet.columns, |column| {
                    [f64::from(inverse_mass(row, column) > 0.0)]
                });
                freedoms.push(freedom);
                freedoms.len() - 1
            })
        };
        let pinnings: Vec<usize> = network
            .pinned
            .chunks(sheet.columns)
            .enumerate()
            .map(freedom_table)
            .collect();
        let mut known = HashMap::new();
        shares.clear();
        *rows = pinnings
            .iter()
            .map(|&freedom| RowTables {
                freedom,
                shares: [None; 6],
            })
            .collect();
        for (index, pattern) in LINK_PATTERNS.into_iter().enumerate() {
            let stiffness = sheet.stiffness[pattern.family as usize];
            for row in (0..sheet.rows.saturating_sub(pattern.height())).filter(|_| stiffness > 0.0)
            {
                let [first, second] = pattern.rows.map(|offset| row + offset);
                rows[row].shares[index] = Some(
                    *known
                        .entry((index, pinnings[first], pinnings[second]))
                        .or_insert_with(|| {
                            let mut table = vec![[m.splat(0.0); 2]; slots];
                            scatter(
                                &mut table,
                                slots,
                                sheet.columns.saturating_sub(pattern.columns),
                                |column| {
                                    let ends = [
                                        inverse_mass(first, column),
                                        inverse_mass(second, column + pattern.columns),
                                    ];
                                    ends.map(|end| {
                                        end * factors(
                                            stiffness,
                                            network.damping,
                                            ends[0] + ends[1],
                                            h,
                                        )[0]
                                    })
                                },
                            );
                            shares.push(table);
                            shares.len() - 1
                        }),
                );
            }
        }
        self.plan.h = h;
    }

    fn keep_triangles_apart(&mut self) -> Result<(), ErrorKind> {
        let (plan, rate) = (&self.plan, 1.0 / self.plan.h);
        let (columns, slots) = (plan.sheet.columns as u32, plan.slots as u32);
        self.contacts
            .resolve(&[], |out| plan.gather(&self.x, out))?;
        for (particle, place, step) in self.contacts.pushed() {
            let (row, column) = (particle as u32 / columns, particle as u32 % columns);
            let (cell, lane) = (
                (row * slots + column % slots) as usize,
                (column / slots) as usize,
            );
            for axis in 0..3 {
                self.other[cell][axis].set(lane, step[axis] * rate);
                self.x[cell][axis].set(lane, place[axis]);
            }
        }
        Ok(())
    }

    /// Does the same to every band, on as many threads as there are.
    fn each_band(&mut self, work: impl Fn(Band<S>) + Sync) {
        let (plan, height) = (&self.plan, self.plan.sheet.band_height());
        if height == plan.sheet.rows {
            return work(Band {
                plan,
                first_row: 0,
                x: &mut self.x,
                other: &mut self.other,
            });
        }
        let bands = self
            .x
            .par_chunks_mut(height * plan.slots)
            .zip(self.other.par_chunks_mut(height * plan.slots));
        bands.enumerate().for_each(|(index, (x, other))| {
            work(Band {
                plan,
                first_row: index * height,
                x,
                other,
            })
        });
    }
}

/// Puts the values of one row's columns in their slots and lanes.
#[inline(always)]
fn scatter<S: Simd, const N: usize>(
    row: &mut [[Strips<S>; N]],
    slots: usize,
    columns: usize,
    value: impl Fn(usize) -> [f64; N],
) {
    for lane in 0..Strips::<S>::COUNT {
        for (cell, column) in row[..slots].iter_mut().zip(lane * slots..columns) {
            let values = value(column);
            for k in 0..N {
                cell[k].set(lane, values[k]);
            }
        }
    }
}

impl<S: Simd> Plan<S> {
    /// A value for every particle, laid out as the places are. With no `values`, it leaves `cells`
    /// empty.
    fn lay_out<T: Copy, const N: usize>(
        &self,
        cells: &mut Vec<[Strips<S>; N]>,
        values: &[T],
        convert: impl Fn(T) -> [f64; N],
    ) {
        cells.resize(
            if values.is_empty() {
                0
            } else {
                self.slots * self.sheet.rows
            },
            [self.m.splat(0.0); N],
        );
        for (row, values) in cells
            .chunks_mut(self.slots)
            .zip(values.chunks(self.sheet.columns))
        {
            scatter(row, self.slots, values.len(), |column| {
                convert(values[column])
            });
        }
    }

    fn gather<T: From<[f64; 3]>>(&self, cells: &[[Strips<S>; 3]], values: &mut [T]) {
        for (row, values) in cells
            .chunks(self.slots)
            .zip(values.chunks_mut(self.sheet.columns))
        {
            for (lane, strip) in values
                .chunks_mut(self.slots)
                .enumerate()
                .take(Strips::<S>::COUNT)
            {
                strip.iter_mut().zip(row).for_each(|(value, cell)| {
                    *value = cell.each_ref().map(|pack| pack.get(lane)).into()
                });
            }
        }
    }
}

impl<S: Simd> Scheme for SheetKernel<S> {
    fn reset(&mut self, t: f64, state: &[f64]) {
        let (network, mut cells) = (&self.plan.network, Vec::new());
        let (x, tethers) = (network.parts(state).x, network.tethers());
        let with_pins = |two: [Tether; 2]| {
            let [[a, b, c], [d, e, f]] = two.map(|own| x[tethers.pins[own.pin as usize] as usize]);
            [a, b, c, two[0].length, d, e, f, two[1].length]
        };
        self.plan.lay_out(&mut cells, &tethers.of, with_pins);
        self.contacts.reset(t, state);
        self.plan.tethers = cells;
        // The spare lanes too, in case a failed step has filled them with NaN.
        self.x
            .iter_mut()
            .chain(&mut self.other)
            .for_each(|cell| *cell = [self.plan.m.splat(0.0); 3]);
    }

    /// Each pass lays the state out anew.
    fn save(&self) -> StepperState {
        self.contacts.save()
    }

    fn restore(&mut self, saved: &StepperState) {
        self.contacts.restore(saved);
    }

    fn run(
        &mut self,
        pass: &Pass,
        external: External,
        state: &mut [f64],
    ) -> Result<u64, ErrorKind> {
        if self.plan.h != pass.batch.dt {
            self.set_step(pass.batch.dt);
        }
        let (x, v, _) = self.plan.network.parts_mut(state);
        self.plan.lay_out(&mut self.x, x, |x| x);
        self.plan.lay_out(&mut self.other, v, |v| v);
        let mut air = std::mem::take(&mut self.plan.air);
        self.plan
            .lay_out(&mut air, external.air, |air| air.to_array());
        (self.plan.air, self.plan.grab) = (air, external.grab);
        // Where it can, a sweep ends the last step too.
        let is_stepwise = self.contacts.needs_each_step();
        for (step, times) in pass.steps().enumerate() {
            self.contacts.begin(times, pass.batch.dt);
            self.plan.solids.clone_from(&self.contacts.solids);
            self.each_band(|band| band.sweep(step > 0 && !is_stepwise));
            Band {
                plan: &self.plan,
                first_row: 0,
                x: &mut self.x,
                other: &mut self.other,
            }
            .correct_between_bands();
            if is_stepwise || step + 1 == pass.steps {
                self.each_band(|band| band.finish());
                self.keep_triangles_apart()?;
            }
        }
        self.plan.gather(&self.x, x);
        self.plan.gather(&self.other, v);
        Ok(pass.steps as u64)
    }
}
