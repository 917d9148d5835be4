//! Reading an expression by recursive descent.
//!
//! ```text
//! sum     = product { ("+" | "-") product }
//! product = signed { ("*" | "/") signed | "deg" | "°" }
//! signed  = ("+" | "-") signed | atom [ ("^" | "**") signed ]
//! atom    = number | name | name "(" sum { "," sum } ")" | "(" sum ")"
//! ```

use std::f64::consts::PI;
use std::ops::Range;

use crate::function::{Binary, Unary};
use crate::operation::Operation;
use crate::spelling::suggest;

const DEEPEST: usize = 256;
const LONGEST: usize = 1 << 20;
/// Word processors turn a hyphen into a dash.
const MINUS_SIGNS: [&str; 3] = ["-", "−", "–"];

#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    Constant(f64),
    Time,
    State(usize),
    Parameter(usize),
}

#[derive(Clone, Debug)]
pub struct ExpressionError {
    /// The characters at fault, from 0.
    pub place: Range<usize>,
    pub message: String,
}

type Parsed<T = ()> = Result<T, ExpressionError>;

pub(crate) fn parse(
    text: &str,
    meaning: &dyn Fn(&str) -> Result<Meaning, String>,
) -> Parsed<Vec<Operation>> {
    let mut parser = Parser {
        text,
        rest: text.trim_start(),
        meaning,
        operations: Vec::new(),
        depth: 0,
    };
    if text.len() > LONGEST {
        return parser.fail(format!("an expression may be at most {LONGEST} bytes long"));
    }
    parser.sum()?;
    if parser.rest.is_empty() {
        Ok(parser.operations)
    } else {
        parser.unexpected("an operator")
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    meaning: &'a dyn Fn(&str) -> Result<Meaning, String>,
    operations: Vec<Operation>,
    depth: usize,
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn function_names() -> impl Iterator<Item = &'static str> {
    Unary::NAMED
        .iter()
        .map(|named| named.0)
        .chain(Binary::NAMED.iter().map(|named| named.0))
}

/// The names and numbers in a text.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_name(c))
}

/// Why an expression could not refer to something by this name, if it could not.
pub fn invalid_name_reason(name: &str) -> Option<&'static str> {
    match name {
        "t" => Some("is the name of the time"),
        "pi" | "π" | "deg" => Some("is the name of a constant"),
        _ if function_names().any(|function| function == name) => Some("is the name of a function"),
        _ if name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(is_in_name) =>
        {
            None
        }
        _ => Some("is not a name, which has letters, digits and `_`, and starts with a letter"),
    }
}

impl<'a> Parser<'a> {
    fn fail<T>(&self, message: String) -> Parsed<T> {
        self.fail_at(self.rest, message)
    }

    fn fail_at<T>(&self, rest: &str, message: String) -> Parsed<T> {
        let start = self.text[..self.text.len() - rest.len()].chars().count();
        let length = rest.chars().take_while(|&c| is_in_name(c)).count().max(1);
        Err(ExpressionError {
            place: start..start + length,
            message,
        })
    }

    fn unexpected<T>(&self, wanted: &str) -> Parsed<T> {
        self.fail(match self.rest.chars().next() {
            None => format!("it ends where {wanted} should follow"),
            Some(',') => "a comma does not belong here; a decimal point is written `.`".to_owned(),
            Some('\'' | '′') => "a rate is written `x_dot`, and has no prime".to_owned(),
            Some('=') => "`=` does not belong here; write only the right side".to_owned(),
            Some('[') => {
                "in a list, each expression needs its own quotes, as in [\"30 deg\", 0]".to_owned()
            }
            Some(c) if is_in_name(c) || c == '(' => {
                format!("{wanted} should come before `{c}`; multiply with `*`, and leave out units")
            }
            Some(c) => format!("{wanted} should stand in place of `{}`", c.escape_debug()),
        })
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn accept(&mut self, tokens: &[&str]) -> bool {
        let found = tokens.iter().find(|&&token| self.rest.starts_with(token));
        found.map(|token| self.take(token.len())).is_some()
    }

    fn next_name(&self) -> &'a str {
        self.rest
            .split(|c| !is_in_name(c))
            .next()
            .unwrap_or_default()
    }

    fn last(&self) -> usize {
        self.operations.len() - 1
    }

    fn push_unary(&mut self, function: Unary) {
        match self.operations.last_mut() {
            Some(Operation::Constant(x)) => *x = function.apply(*x),
            _ => self
                .operations
                .push(Operation::Unary(function, self.last())),
        }
    }

    /// The right operand is the last operation.
    fn push_binary(&mut self, function: Binary, left: usize) {
        if let [Operation::Constant(a), Operation::Constant(b)] = self.operations[left..] {
            self.operations.pop();
            self.operations[left] = Operation::Constant(function.apply(a, b));
        } else {
            self.operations
                .push(Operation::Binary(function, left, self.last()));
        }
    }

    fn then(&mut self, function: Binary, right: fn(&mut Self) -> Parsed) -> Parsed {
        let left = self.last();
        right(self)?;
        self.push_binary(function, left);
        Ok(())
    }

    fn sum(&mut self) -> Parsed {
        self.product()?;
        loop {
            if self.accept(&["+"]) {
                self.then(Binary::Add, Self::product)?;
            } else if self.accept(&MINUS_SIGNS) {
                self.then(Binary::Subtract, Self::product)?;
            } else {
                return Ok(());
            }
        }
    }

    fn product(&mut self) -> Parsed {
        self.signed()?;
        loop {
            if self.accept(&["*", "×", "·"]) {
                self.then(Binary::Multiply, Self::signed)?;
            } else if self.accept(&["/"]) {
                self.then(Binary::Divide, Self::signed)?;
            } else if self.accept(&["°"]) || (self.next_name() == "deg" && self.accept(&["deg"])) {
                self.operations.push(Operation::Constant(PI / 180.0));
                self.push_binary(Binary::Multiply, self.last() - 1);
            } else {
                return Ok(());
            }
        }
    }

    fn signed(&mut self) -> Parsed {
        if self.accept(&["+"]) {
            return self.nested(Self::signed);
        } else if self.accept(&MINUS_SIGNS) {
            self.nested(Self::signed)?;
            self.push_unary(Unary::Negate);
            return Ok(());
        }
        self.atom()?;
        if self.accept(&["^", "**"]) {
            self.then(Binary::Power, |parser| parser.nested(Self::signed))?;
        }
        Ok(())
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Parsed) -> Parsed {
        if self.depth == DEEPEST {
            return self.fail(format!("an expression may nest at most {DEEPEST} deep"));
        }
        self.depth += 1;
        inner(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn close(&mut self) -> Parsed {
        if self.accept(&[")"]) {
            Ok(())
        } else {
            self.unexpected("`)`")
        }
    }

    fn atom(&mut self) -> Parsed {
        if self.rest.starts_with('(') {
            return self.nested(|parser| {
                parser.take(1);
                parser.sum()?;
                parser.close()
            });
        } else if self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || c == '.')
        {
            return self.number();
        }
        let start = self.rest;
        let name = self.take(self.next_name().len());
        if name.is_empty() {
            return self.unexpected("a number or a name");
        } else if self.accept(&["("]) {
            return self.call(name, start);
        }
        let meaning = if let "pi" | "π" = name {
            Ok(Meaning::Constant(PI))
        } else {
            (self.meaning)(name)
        };
        self.operations.push(match meaning {
            Ok(Meaning::Constant(value)) => Operation::Constant(value),
            Ok(Meaning::Time) => Operation::Time,
            Ok(Meaning::State(index)) => Operation::State(index),
            Ok(Meaning::Parameter(index)) => Operation::Parameter(index),
            Err(_) if function_names().any(|function| function == name) => {
                return self.fail_at(
                    start,
                    format!("`{name}` needs its argument in brackets, as in {name}(x)"),
                );
            }
            Err(_) if name.contains(['²', '³', '⁴']) => {
                return self.fail_at(start, "a power is written with `^`, as in x^2".to_owned());
            }
            Err(message) => return self.fail_at(start, message),
        });
        Ok(())
    }

    fn number(&mut self) -> Parsed {
        let start = self.rest;
        let mut rest =
            start.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '_');
        if let Some(exponent) = rest.strip_prefix(['e', 'E']) {
            let digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
            if digits.starts_with(|c: char| c.is_ascii_digit()) {
                rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
            }
        }
        let text = self.take(start.len() - rest.len());
        match text.replace('_', "").parse() {
            Ok(value) => self.operations.push(Operation::Constant(value)),
            Err(_) => return self.fail_at(start, format!("`{text:.40}` is not a number")),
        }
        Ok(())
    }

    fn call(&mut self, name: &str, start: &str) -> Parsed {
        let unary = Unary::NAMED.iter().find(|(known, _)| *known == name);
        let binary = Binary::NAMED.iter().find(|(known, _)| *known == name);
        if unary.is_none() && binary.is_none() {
            let cure = match name {
                "log" => "The natural logarithm is `ln`.".to_owned(),
                _ if (self.meaning)(name).is_ok() => {
                    "To multiply, write `*` before the bracket.".to_owned()
                }
                _ => suggest(name, function_names()),
            };
            return self.fail_at(start, format!("`{name:.40}` is not a function. {cure}"));
        }
        self.nested(Self::sum)?;
        if let Some(&(_, function)) = unary {
            self.push_unary(function);
        } else if let Some(&(_, function)) = binary {
            if !self.accept(&[","]) {
                return self.fail_at(start, format!("`{name}` takes 2 arguments"));
            }
            self.then(function, |parser| parser.nested(Self::sum))?;
            if self.rest.starts_with(',') {
                return self.fail(format!(
                    "`{name}` takes 2 arguments, and a decimal point is written `.`"
                ));
            }
        }
        self.close()
    }
}
