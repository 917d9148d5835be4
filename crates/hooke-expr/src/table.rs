//! A measured function: a polynomial between each pair of knots, and level beyond the ends.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    Linear,
    /// The spline whose first two pieces are one cubic, as are its last two ("not a knot").
    Cubic,
    Previous,
}

#[derive(Debug, PartialEq)]
pub struct Table {
    pub(crate) knots: Vec<f64>,
    pub(crate) degree: usize,
    /// Piece k lies before knot k. Each has its origin, and then its coefficients from the lowest.
    pieces: Vec<[f64; 5]>,
}

/// What an operation reads of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lookup {
    /// The piece that its operand lies in.
    Piece,
    /// This number of the piece that its operand names.
    Number(usize),
}

impl Table {
    /// There must be a point, and `x` must rise. It may repeat, for a jump, unless it is cubic.
    pub fn new(x: &[f64], y: &[f64], interpolation: Interpolation) -> Self {
        let chord = |k: usize| (y[k + 1] - y[k]) / (x[k + 1] - x[k]);
        let is_cubic = interpolation == Interpolation::Cubic && x.len() > 2;
        let slopes = if is_cubic {
            spline_slopes(x, chord)
        } else {
            Vec::new()
        };
        let inner = (0..x.len() - 1).map(|k| match (interpolation, x[k + 1] - x[k]) {
            (Interpolation::Previous, _) | (_, 0.0) => [x[k], y[k], 0.0, 0.0, 0.0],
            (_, h) if is_cubic => {
                let excess = slopes[k] + slopes[k + 1] - 2.0 * chord(k);
                [
                    x[k],
                    y[k],
                    slopes[k],
                    (chord(k) - slopes[k] - excess) / h,
                    excess / (h * h),
                ]
            }
            _ => [x[k], y[k], chord(k), 0.0, 0.0],
        });
        let level = |k: usize| [x[k], y[k], 0.0, 0.0, 0.0];
        Self {
            knots: x.to_vec(),
            degree: if is_cubic {
                3
            } else {
                usize::from(interpolation != Interpolation::Previous)
            },
            pieces: [level(0)]
                .into_iter()
                .chain(inner)
                .chain([level(x.len() - 1)])
                .collect(),
        }
    }

    pub(crate) fn look_up(&self, lookup: Lookup, operand: f64) -> f64 {
        match lookup {
            _ if operand.is_nan() => f64::NAN,
            Lookup::Piece => self.knots.partition_point(|&knot| knot <= operand) as f64,
            Lookup::Number(k) => self.pieces[(operand as usize).min(self.knots.len())][k],
        }
    }
}

/// The slopes that make the second derivative continuous, from their tridiagonal system.
fn spline_slopes(x: &[f64], chord: impl Fn(usize) -> f64) -> Vec<f64> {
    let (n, h) = (x.len(), |k: usize| x[k + 1] - x[k]);
    // The row at an end, from its two intervals: the diagonal, its neighbour, and the right side.
    let end = |outer: usize, inner: usize| match (n, h(outer) + h(inner)) {
        // A parabola.
        (3, _) => [1.0, 1.0, 2.0 * chord(outer)],
        (_, both) => {
            let weights = [(h(outer) + 2.0 * both) * h(inner), h(outer) * h(outer)];
            [
                h(inner),
                both,
                (weights[0] * chord(outer) + weights[1] * chord(inner)) / both,
            ]
        }
    };
    let ([first, after, top], [last, before, bottom]) = (end(0, 1), end(n - 2, n - 3));
    let middle = (1..n - 1).map(|k| {
        let right = 3.0 * (h(k) * chord(k - 1) + h(k - 1) * chord(k));
        [h(k), 2.0 * (h(k - 1) + h(k)), h(k - 1), right]
    });
    let rows = [[0.0, first, after, top]].into_iter().chain(middle);
    let (mut uppers, mut slopes, mut above) = (Vec::new(), Vec::new(), [0.0; 2]);
    for [lower, diagonal, upper, right] in rows.chain([[before, last, 0.0, bottom]]) {
        let pivot = diagonal - lower * above[0];
        above = [upper / pivot, (right - lower * above[1]) / pivot];
        uppers.push(above[0]);
        slopes.push(above[1]);
    }
    (0..n - 1)
        .rev()
        .for_each(|k| slopes[k] -= uppers[k] * slopes[k + 1]);
    slopes
}
