//! Laying out mathematics as on paper.

use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{self, Color32, FontId, Pos2, Sense, Shape, Stroke, Ui, Vec2, pos2, vec2};
use hooke::internal::Math;

const SIZE: f32 = 19.0;
/// Of a subscript or a power.
const SCRIPT: f32 = 0.7;

/// Its origin is at the left, on the level of a minus sign. y runs downward.
#[derive(Default)]
struct Block {
    shapes: Vec<Shape>,
    width: f32,
    above: f32,
    below: f32,
}

impl Block {
    fn put(&mut self, other: Self, at: Vec2) {
        self.width = self.width.max(at.x + other.width);
        self.above = self.above.max(other.above - at.y);
        self.below = self.below.max(other.below + at.y);
        for mut shape in other.shapes {
            shape.translate(at);
            self.shapes.push(shape);
        }
    }

    fn append(&mut self, other: Self) {
        self.put(other, vec2(self.width, 0.0));
    }

    fn gap(width: f32) -> Self {
        Self {
            width,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy)]
struct Pen<'a> {
    ui: &'a Ui,
    size: f32,
    color: Color32,
}

impl Pen<'_> {
    fn stroke(self) -> Stroke {
        Stroke::new((self.size / 18.0).max(1.0), self.color)
    }

    fn scaled(self, factor: f32) -> Self {
        Self {
            size: (self.size * factor).max(10.0),
            ..self
        }
    }

    fn text(self, text: &str, italics: bool) -> Block {
        let format = TextFormat {
            italics,
            ..TextFormat::simple(FontId::proportional(self.size), self.color)
        };
        let job = LayoutJob::single_section(text.to_owned(), format);
        let galley = self.ui.fonts_mut(|fonts| fonts.layout_job(job));
        // Italics lean to the right of their place.
        let lean = f32::from(italics) * 0.07 * self.size;
        Block {
            width: galley.size().x + lean,
            above: 0.5 * self.size,
            below: 0.45 * self.size,
            shapes: vec![Shape::galley(
                pos2(-lean, -0.64 * self.size),
                galley,
                self.color,
            )],
        }
    }

    /// `bulge` is 0 for bars.
    fn enclose(self, inner: Block, bulge: f32) -> Block {
        let ([top, bottom], room) = ([-inner.above - 1.0, inner.below + 1.0], 0.36 * self.size);
        let side = |bulge: f32| {
            let point = |k: u8| {
                let share = f32::from(k) / 6.0 - 1.0;
                pos2(
                    0.5 * room + bulge * room * (share * share - 0.5),
                    top.midpoint(bottom) + share * (bottom - top) / 2.0,
                )
            };
            let shapes = vec![Shape::line((0..=12).map(point).collect(), self.stroke())];
            Block {
                shapes,
                width: room,
                above: -top,
                below: bottom,
            }
        };
        let mut block = side(bulge);
        block.append(inner);
        block.append(side(-bulge));
        block
    }

    fn lay_out(self, math: &Math) -> Block {
        let (mut block, size) = (Block::default(), self.size);
        match math {
            Math::Name(name) => return self.text(name, true),
            Math::Plain(text) => return self.text(text, false),
            Math::Space => return Block::gap(0.14 * size),
            Math::Brackets(inner) => return self.enclose(self.lay_out(inner), 0.55),
            Math::Bars(inner) => return self.enclose(self.lay_out(inner), 0.0),
            Math::Row(items) => items.iter().for_each(|own| block.append(self.lay_out(own))),
            Math::Sign(sign) => {
                block.put(self.text(&sign.to_string(), false), vec2(0.25 * size, 0.0));
                block.width += 0.25 * size;
            }
            Math::Dotted(inner, count) => {
                block = self.lay_out(inner);
                let is_tall = matches!(&**inner, Math::Name(name) if !name.chars().all(|c| "acegmnopqrsuvwxyzαγεηικμνπρστυχω".contains(c)));
                let height = if is_tall { 0.66 } else { 0.46 } * size;
                for dot in 0..*count {
                    let across = 0.22 * size * (f32::from(dot) - f32::from(count - 1) / 2.0);
                    let at = pos2(0.5 * block.width + 0.1 * size + across, -height);
                    block
                        .shapes
                        .push(Shape::circle_filled(at, 0.06 * size, self.color));
                }
                block.above = height + 0.1 * size;
            }
            Math::Subscript(pair) | Math::Power(pair) => {
                block = self.lay_out(&pair[0]);
                let drop = match math {
                    Math::Power(_) => -(block.above - 0.18 * size).min(1.1 * size),
                    _ => 0.3 * size,
                };
                block.put(
                    self.scaled(SCRIPT).lay_out(&pair[1]),
                    vec2(block.width + 0.04 * size, drop),
                );
            }
            Math::Fraction(pair) => {
                let [over, under] = pair.each_ref().map(|own| self.scaled(0.92).lay_out(own));
                let width = over.width.max(under.width) + 0.4 * size;
                for (drop, part) in [(-over.below - 2.0, over), (under.above + 3.0, under)] {
                    let at = vec2((width - part.width) / 2.0, drop);
                    block.put(part, at);
                }
                let ends = [pos2(0.1 * size, 0.0), pos2(width - 0.1 * size, 0.0)];
                block.shapes.push(Shape::line_segment(ends, self.stroke()));
                block.width = width;
            }
            Math::Root(inner) => {
                block.put(self.lay_out(inner), vec2(0.65 * size, 0.0));
                (block.above, block.width) = (block.above + 3.0, block.width + 2.0);
                let [top, foot] = [-block.above, block.below];
                let corners = [
                    [0.05 * size, 0.1 * size],
                    [0.15 * size, 0.0],
                    [0.3 * size, foot],
                    [0.55 * size, top],
                    [block.width, top],
                ];
                block
                    .shapes
                    .push(Shape::line(corners.map(Pos2::from).into(), self.stroke()));
            }
        }
        block
    }
}

/// It is broken before a sign where it would be too wide. `name` is what a screen reader says.
pub fn show(ui: &mut Ui, math: &Math, name: &str) {
    let (pen, mut lines) = (
        Pen {
            ui,
            size: SIZE,
            color: ui.visuals().strong_text_color(),
        },
        vec![Block::default()],
    );
    let mut items = Vec::new();
    flatten(math, &mut items);
    for term in items.chunk_by(|_, next| !matches!(next, Math::Sign('+' | '−' | '='))) {
        let mut block = Block::default();
        term.iter().for_each(|own| block.append(pen.lay_out(own)));
        let last = lines.len() - 1;
        if lines[last].width > 3.0 * SIZE && lines[last].width + block.width > ui.available_width()
        {
            lines.push(Block::gap(1.5 * SIZE));
        }
        let last = lines.len() - 1;
        lines[last].append(block);
    }
    let mut whole = Block::default();
    for line in lines {
        let drop = whole.below + line.above + 4.0;
        whole.put(line, vec2(0.0, drop));
    }
    let (rect, response) =
        ui.allocate_exact_size(vec2(whole.width, whole.below + 4.0), Sense::hover());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Label, true, name));
    let mut shape = Shape::Vec(whole.shapes);
    shape.translate(rect.min.to_vec2());
    ui.painter().add(shape);
}

fn flatten<'a>(math: &'a Math, items: &mut Vec<&'a Math>) {
    match math {
        Math::Row(row) => row.iter().for_each(|own| flatten(own, items)),
        other => items.push(other),
    }
}
