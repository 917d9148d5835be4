//! Saved moments of a session, from which any earlier one is computed again.

use super::Experiment;
use super::moment::Moment;

const MOST_BYTES: usize = if cfg!(target_family = "wasm") {
    64 << 20
} else {
    256 << 20
};
/// In seconds of the lab's clock. Marks are farther apart where a minute of them would not fit.
const LEAST_SPACING: f64 = 0.5;
const MOST_MARKS: usize = 2000;
/// With more numbers in its states, too few marks would fit.
const MOST_NUMBERS: usize = MOST_BYTES / 512;
/// A mark after an edit keeps a model of its own, which takes about so many times its state.
const MODEL_OVER_STATE: usize = 8;

pub struct Mark {
    pub clock: f64,
    /// The reading of the clock at the next edit, past which a replay would be false.
    until: f64,
    bytes: usize,
    /// One for each experiment.
    pub moments: Vec<Moment>,
}

#[derive(Default)]
pub struct Timeline {
    marks: Vec<Mark>,
    /// The latest reading of the clock at which anything moved.
    end: f64,
    /// How often the marks have been thinned.
    thinnings: i32,
    /// Whether there was an edit since the last frame, and for how many frames that has been so.
    is_edited: bool,
    edited_frames: u32,
}

impl Timeline {
    /// The readings of the clock that it can go to.
    pub fn span(&self) -> Option<[f64; 2]> {
        let first = self.marks.first()?.clock;
        (self.end > first).then_some([first, self.end])
    }

    pub fn bytes(&self) -> usize {
        self.marks.iter().map(|mark| mark.bytes).sum()
    }

    pub fn extend_to(&mut self, clock: f64) {
        self.end = self.end.max(clock);
    }

    /// Notes an edit.
    pub fn interrupt(&mut self, clock: f64) {
        self.is_edited = true;
        if let Some(last) = self.marks.last_mut() {
            last.until = last.until.min(clock);
        }
    }

    /// Adds a mark if one is due. A drag edits in every frame, and gets only the usual ones.
    pub fn note(&mut self, clock: f64, experiments: &[Experiment]) {
        self.edited_frames = match std::mem::take(&mut self.is_edited) {
            true => self.edited_frames + 1,
            false => 0,
        };
        let is_due = self.marks.last().is_none_or(|last| {
            let spacing = LEAST_SPACING * 2.0_f64.powi(self.thinnings);
            let spacing = spacing.max(60.0 * last.bytes as f64 / MOST_BYTES as f64);
            clock - last.clock >= spacing || (last.until.is_finite() && self.edited_frames <= 1)
        });
        if is_due {
            self.mark(clock, experiments);
        }
    }

    pub fn mark(&mut self, clock: f64, experiments: &[Experiment]) {
        let members = || experiments.iter().flat_map(|own| &own.members);
        let numbers: usize = members().map(|own| own.simulation.state().len()).sum();
        if numbers > MOST_NUMBERS || members().any(|own| own.is_in_background()) {
            return;
        }
        let has_new_model = self.marks.last().is_some_and(|last| last.until.is_finite());
        let moments: Vec<Moment> = experiments.iter().map(Experiment::moment).collect();
        let bytes = moments.iter().map(Moment::bytes).sum::<usize>()
            + usize::from(has_new_model) * MODEL_OVER_STATE * numbers * size_of::<f64>();
        self.marks.pop_if(|last| last.clock >= clock);
        self.marks.push(Mark {
            clock,
            until: f64::INFINITY,
            bytes,
            moments,
        });
        while self.marks.len() > MOST_MARKS || (self.marks.len() > 1 && self.bytes() > MOST_BYTES) {
            self.thin();
        }
    }

    /// Drops every other mark that a replay can do without, or else the oldest.
    fn thin(&mut self) {
        let (count, mut has_dropped) = (self.marks.len(), false);
        self.marks.dedup_by(|later, earlier| {
            has_dropped = !has_dropped && earlier.until.is_infinite();
            if has_dropped {
                earlier.until = later.until;
            }
            has_dropped
        });
        if self.marks.len() == count {
            self.marks.remove(0);
        } else if 4 * self.marks.len() < 3 * count {
            self.thinnings += 1;
        }
    }

    /// The mark to replay from, and the nearest reading of the clock that it leads to.
    pub fn find(&self, clock: f64) -> Option<(&Mark, f64)> {
        let later = self.marks.partition_point(|mark| mark.clock <= clock);
        let mark = self.marks.get(later.saturating_sub(1))?;
        Some((mark, clock.min(mark.until).min(self.end).max(mark.clock)))
    }

    /// Forgets what came after this reading of the clock, and returns it.
    pub fn cut(&mut self, clock: f64) -> Vec<Mark> {
        let later = self.marks.partition_point(|mark| mark.clock <= clock);
        self.end = clock;
        self.marks.split_off(later)
    }
}

#[test]
fn hours_of_a_large_scene_keep_to_the_budget_and_keep_their_start() {
    let draft = hooke::Draft::parse("model = { kind = 'string', beads = 200000 }").unwrap();
    let (experiments, mut timeline) = ([Experiment::new(draft).unwrap()], Timeline::default());
    let mut most = 0;
    for second in (0..10_000).map(f64::from) {
        timeline.note(second, &experiments);
        timeline.extend_to(second);
        most = timeline.bytes().max(most);
    }
    assert!((MOST_BYTES / 2..=MOST_BYTES).contains(&most), "{most}");
    for clock in [0.0, 3333.0, 9999.0] {
        let (mark, reached) = timeline.find(clock).unwrap();
        assert!(
            reached == clock && clock - mark.clock < 2500.0,
            "{}",
            mark.clock
        );
    }
}
