//! Mathematics as LaTeX.

use super::{GREEK, Math};

/// The functions that LaTeX has a command for.
const COMMANDS: [&str; 13] = [
    "sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh", "exp", "ln", "min", "max",
];

fn symbol(sign: char) -> String {
    let greek = GREEK.iter().find(|letter| letter.1 == sign);
    let command = match sign {
        '−' => return "-".to_owned(),
        '°' => return r"^\circ ".to_owned(),
        '×' => "times",
        '·' => "cdot",
        '≤' => "le",
        '≥' => "ge",
        '≠' => "ne",
        '∑' => "sum",
        '_' => "_",
        _ if let Some(letter) = greek => letter.0,
        _ => return sign.to_string(),
    };
    format!(r"\{command} ")
}

impl Math {
    pub fn to_latex(&self) -> String {
        let words: Vec<_> = self.spell().split_whitespace().map(str::to_owned).collect();
        let tight = [
            (" }", "}"),
            (" ^", "^"),
            (" _", "_"),
            (r" \right", r"\right"),
        ];
        (tight.iter()).fold(words.join(" "), |text, (loose, tight)| {
            text.replace(loose, tight)
        })
    }

    fn spell(&self) -> String {
        let symbols = |text: &str| text.chars().map(symbol).collect::<String>();
        match self {
            Self::Name(name) if name.chars().count() == 1 => symbols(name),
            Self::Name(name) => format!(r"\mathit{{{}}}", symbols(name)),
            Self::Plain(word) if COMMANDS.contains(&&**word) => format!(r"\{word} "),
            Self::Plain(word) if word.starts_with(char::is_alphabetic) => {
                format!(r"\operatorname{{{word}}}")
            }
            Self::Plain(text) => symbols(text),
            Self::Sign(sign) => format!(" {} ", symbol(*sign)),
            Self::Space => " ".to_owned(),
            Self::Row(parts) => parts.iter().map(Self::spell).collect(),
            Self::Dotted(inner, 1) => format!(r"\dot{{{}}}", inner.spell()),
            Self::Dotted(inner, _) => format!(r"\ddot{{{}}}", inner.spell()),
            // Two subscripts in a row are a mistake.
            Self::Subscript(both) if matches!(both[0], Self::Subscript(_)) => {
                format!("{{{}}}_{{{}}}", both[0].spell(), both[1].spell())
            }
            Self::Subscript(both) => format!("{}_{{{}}}", both[0].spell(), both[1].spell()),
            Self::Power(both) => format!("{}^{{{}}}", both[0].spell(), both[1].spell()),
            Self::Fraction(both) => format!(r"\frac{{{}}}{{{}}}", both[0].spell(), both[1].spell()),
            Self::Root(inner) => format!(r"\sqrt{{{}}}", inner.spell()),
            Self::Brackets(inner) => format!(r"\left({}\right)", inner.spell()),
            Self::Bars(inner) => format!(r"\left|{}\right|", inner.spell()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Math;

    #[test]
    fn an_expression_is_set_as_a_book_has_it() {
        for (text, latex) in [
            (
                "m*l^2*theta1_dot^2/2 + m*g*l*cos(theta1)",
                r"\frac{1}{2} m l^{2} \dot{\theta}_{1}^{2} + m g l \cos \theta_{1}",
            ),
            (
                "-k*(x - 1e-7)/sqrt(p_x)",
                r"-\frac{k \left(x - 1 \times 10^{-7}\right)}{\sqrt{p_{x}}}",
            ),
            (
                "sin(a)^2*b - (c - d)",
                r"\sin^{2}\left(a\right) b - \left(c - d\right)",
            ),
            (
                "sum(i, abs(x[i+1]))*2",
                r"\left(\sum_{i} \left|x_{i + 1}\right|\right) \cdot 2",
            ),
            ("(a*b)^(3/2)*drag", r"\left(a b\right)^{3/2} \mathit{drag}"),
        ] {
            assert_eq!(Math::parse(text).unwrap().to_latex(), latex);
        }
    }
}
