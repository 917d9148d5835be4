//! Columns of measured numbers, from a file as a logger or a spreadsheet has saved it.

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    Semicolon,
    Tab,
    Spaces,
    Comma,
}

/// The separator is the one that finds the most numbers in so many of the last lines.
const LINES_TRIED: usize = 50;

#[derive(Clone, Copy, Debug)]
pub enum Column<'a> {
    /// By its header, in any letter case.
    Named(&'a str),
    /// From 0.
    Numbered(usize),
}

impl<'a> Column<'a> {
    /// A number, or else a header.
    pub fn of_text(text: &'a str) -> Self {
        text.trim()
            .parse()
            .map_or(Self::Named(text), Self::Numbered)
    }
}

#[derive(Debug, PartialEq)]
pub struct Columns {
    /// Each row's line in the file, from 1.
    pub lines: Vec<usize>,
    /// For each column that was asked for.
    pub values: Vec<Vec<f64>>,
}

struct Row {
    line: usize,
    cells: csv::StringRecord,
}

/// Without those whose cells are all empty.
fn rows<'a>(lines: &[(usize, &'a str)], separator: Separator) -> Vec<Row> {
    let delimiter = match separator {
        Separator::Semicolon => b';',
        Separator::Tab | Separator::Spaces => b'\t',
        Separator::Comma => b',',
    };
    // A quote that is never closed must not take the following lines with it.
    let line = |&(_, line): &(usize, &'a str)| {
        let closing = if line.matches('"').count() % 2 == 1 {
            "\""
        } else {
            ""
        };
        match separator {
            Separator::Spaces => {
                line.split_whitespace().collect::<Vec<_>>().join("\t") + closing + "\n"
            }
            _ => format!("{line}{closing}\n"),
        }
    };
    let text: String = lines.iter().map(line).collect();
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All);
    let row = |cells: csv::StringRecord| {
        let line = lines.get(cells.position()?.line() as usize - 1)?.0;
        cells
            .iter()
            .any(|cell| !cell.is_empty())
            .then_some(Row { line, cells })
    };
    builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
        .filter_map(row)
        .collect()
}

/// With a decimal point or a decimal comma.
fn number(cell: &str) -> Option<f64> {
    let value: f64 = cell
        .replace(',', ".")
        .replace(['−', '–'], "-")
        .parse()
        .ok()?;
    (value.is_finite() && !cell.ends_with(',') && !cell.starts_with(',')).then_some(value)
}

/// As `#N/A`, `#DIV/0!` and `#WERT!` are, in any language.
fn starts_with_a_spreadsheets_error(line: &str) -> bool {
    let cell = line.split([',', ';', '\t', ' ']).next().unwrap_or(line);
    let is_in_capitals = cell.len() > 2 && cell == cell.to_uppercase();
    cell.starts_with('#')
        && is_in_capitals
        && (cell.ends_with(['!', '?']) || matches!(cell, "#N/A" | "#NV" | "#N/D"))
}

fn choose_separator(lines: &[(usize, &str)]) -> Separator {
    use Separator::{Comma, Semicolon, Spaces, Tab};
    let last = &lines[lines.len().saturating_sub(LINES_TRIED)..];
    let has_two_numbers = |row: &&Row| {
        row.cells.iter().filter_map(number).count() >= 2
            && !row.cells.iter().any(|cell| matches!(cell, "," | ";"))
    };
    // Of those that tie, the last wins.
    let all = [Comma, Spaces, Tab, Semicolon].into_iter();
    all.max_by_key(|&separator| rows(last, separator).iter().filter(has_two_numbers).count())
        .unwrap_or(Comma)
}

fn place_of(column: Column, header: &Row) -> Option<usize> {
    match column {
        Column::Numbered(place) => Some(place),
        Column::Named(name) => {
            let name = name.trim().to_lowercase();
            header
                .cells
                .iter()
                .position(|cell| cell.to_lowercase() == name)
        }
    }
}

/// A file cut into cells.
struct Sheet {
    separator: Separator,
    rows: Vec<Row>,
    /// The first row of numbers.
    first_full: usize,
    /// The comments above that. NumPy writes its header as one.
    commented: Vec<Row>,
}

impl Sheet {
    /// A file of one column is read only if it `may_be_narrow`.
    fn new(text: &str, may_be_narrow: bool) -> Result<Self, String> {
        let all: Vec<(usize, &str)> = (1..)
            .zip(text.lines())
            .filter(|line| !line.1.trim().is_empty())
            .collect();
        let is_comment = |line: &(usize, &str)| {
            let text = line.1.trim_start();
            text.starts_with(['#', '%']) && !starts_with_a_spreadsheets_error(text)
        };
        let (comments, lines): (Vec<_>, Vec<_>) = all.into_iter().partition(is_comment);
        let is_one_cell = |line: &(usize, &str)| !line.1.trim().contains([',', ';', '\t', ' ']);
        let (separator, fewest) = match may_be_narrow && lines.first().is_some_and(is_one_cell) {
            true => (Separator::Semicolon, 1),
            false => (choose_separator(&lines), 2),
        };
        let rows = rows(&lines, separator);
        let has_numbers = |row: &Row| row.cells.iter().filter_map(number).count() >= fewest;
        let first_full = rows
            .iter()
            .position(has_numbers)
            .ok_or(match may_be_narrow {
                true => "it has no row of numbers",
                false => "it has no row with two numbers",
            })?;
        let uncommented = comments
            .iter()
            .map(|&(line, text)| (line, text.trim_start_matches(['#', '%', ' '])));
        let above: Vec<_> = uncommented
            .filter(|comment| comment.0 < rows[first_full].line)
            .collect();
        Ok(Self {
            commented: self::rows(&above, separator),
            separator,
            rows,
            first_full,
        })
    }

    /// The rows that may be its header, from the first row of numbers up.
    fn headers(&self) -> impl Iterator<Item = &Row> + Clone {
        let above = self.rows[..=self.first_full].iter().rev();
        above.chain(self.commented.iter().rev())
    }

    fn columns(&self, first: usize, places: &[usize], has_gaps: bool) -> Result<Columns, String> {
        let data = &self.rows[first..];
        refuse_thousands(data, places, self.separator)?;
        let read_column = |&place: &usize| {
            let is_gap = |row: &Row| has_gaps && is_gap(row.cells.get(place).unwrap_or_default());
            let cell = |row| {
                if is_gap(row) {
                    Ok(f64::NAN)
                } else {
                    read_cell(row, place)
                }
            };
            let width = data.iter().map(|row| row.cells.len()).max().unwrap_or(0);
            match data.iter().all(is_gap) {
                true if place >= width => Err(format!(
                    "it has no column {place}; its columns are 0 to {}",
                    width - 1
                )),
                true => Err(format!("its column {place} is empty")),
                false => data.iter().map(cell).collect(),
            }
        };
        Ok(Columns {
            values: places.iter().map(read_column).collect::<Result<_, _>>()?,
            lines: data.iter().map(|row| row.line).collect(),
        })
    }
}

/// Whether a cell is empty, or is what programs write for a missing value.
fn is_gap(cell: &str) -> bool {
    let words = ["", "nan", "na", "n/a", "#n/a", "#nv", "#n/d", "null"];
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// The error starts with the line at fault, where there is one.
pub fn read(text: &str, wanted: &[Column]) -> Result<Columns, String> {
    read_wanted(text, wanted, false)
}

/// As `read`, with NaN for an empty cell.
pub fn read_with_gaps(text: &str, wanted: &[Column]) -> Result<Columns, String> {
    read_wanted(text, wanted, true)
}

/// Every column, with its header.
pub fn read_all(text: &str) -> Result<(Vec<String>, Columns), String> {
    let sheet = Sheet::new(text, true)?;
    let has_no_number = |row: &&Row| row.cells.iter().all(|cell| number(cell).is_none());
    let header =
        (sheet.headers().find(has_no_number)).ok_or("it has no header above its numbers")?;
    let first = sheet.rows.partition_point(|row| row.line <= header.line);
    // A spreadsheet pads its rows with empty cells.
    let filled = |row: &Row| (0..row.cells.len()).rfind(|&i| !row.cells[i].is_empty());
    if let Some(row) = sheet.rows[first..]
        .iter()
        .find(|row| filled(row) > filled(header))
    {
        return Err(format!(
            "line {} has more cells than the header has",
            row.line
        ));
    }
    let places: Vec<usize> = (0..=filled(header).unwrap_or(0)).collect();
    let headers = places.iter().map(|&place| header.cells[place].to_owned());
    Ok((headers.collect(), sheet.columns(first, &places, false)?))
}

/// Each column's header, or else its number.
pub fn names(text: &str) -> Result<Vec<String>, String> {
    let sheet = Sheet::new(text, false)?;
    let width = sheet.rows[sheet.first_full].cells.len();
    let header = sheet
        .headers()
        .skip(1)
        .filter(|row| row.cells.len() == width)
        .last();
    let name = |place: usize| {
        let given = header
            .map(|row| &row.cells[place])
            .filter(|cell| !cell.is_empty());
        given.map_or_else(|| place.to_string(), str::to_owned)
    };
    Ok((0..width).map(name).collect())
}

fn read_wanted(text: &str, wanted: &[Column], has_gaps: bool) -> Result<Columns, String> {
    let sheet = Sheet::new(text, false)?;
    let (rows, first_full, headers) = (&sheet.rows, sheet.first_full, sheet.headers());
    let places_in = |header: &Row| {
        wanted
            .iter()
            .map(|&column| place_of(column, header))
            .collect()
    };
    let Some(places): Option<Vec<usize>> = headers.clone().find_map(places_in) else {
        return Err(lacks_header(wanted, headers.skip(1)));
    };
    // A first row with a bad cell is refused, and not taken for a header.
    let is_data = |row: &Row| {
        let cells = places
            .iter()
            .map(|&place| row.cells.get(place).and_then(number));
        cells.flatten().count() > 0
            && row.cells.len() + 1 >= rows[first_full].cells.len()
            && row.cells.len() > 1
    };
    let headed = rows[..first_full].iter().rposition(|row| !is_data(row));
    sheet.columns(headed.map_or(0, |header| header + 1), &places, has_gaps)
}

fn read_cell(row: &Row, place: usize) -> Result<f64, String> {
    let Row { line, cells } = row;
    match cells.get(place) {
        None => Err(format!(
            "line {line} has no column {place}, counting from 0"
        )),
        Some("") => Err(format!(
            "line {line} has an empty cell in column {place}; fill it, or delete the row"
        )),
        Some(cell) => number(cell)
            .ok_or_else(|| format!("line {line} has `{cell:.40}`, which is not a number")),
    }
}

/// A comma may part thousands, if other numbers have a point, or if it needed quotes.
fn refuse_thousands(data: &[Row], places: &[usize], separator: Separator) -> Result<(), String> {
    let cells = || {
        data.iter().flat_map(|row| {
            places
                .iter()
                .filter_map(move |&place| Some((row.line, row.cells.get(place)?)))
        })
    };
    let could_be_thousands = |cell: &str| {
        let (whole, rest) = cell
            .trim_start_matches(['-', '+'])
            .split_once(',')
            .unwrap_or_default();
        rest.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
    };
    let with_commas = || cells().filter(|cell| cell.1.contains(','));
    let is_in_doubt = cells().any(|cell| cell.1.contains('.'))
        || (separator == Separator::Comma && with_commas().all(|cell| could_be_thousands(cell.1)));
    match with_commas().find(|cell| is_in_doubt && could_be_thousands(cell.1)) {
        Some((line, cell)) => Err(format!(
            "line {line} has `{cell}`, whose comma may part thousands or decimals; save the file \
             without separators of thousands"
        )),
        None => Ok(()),
    }
}

fn lacks_header<'a>(wanted: &[Column], headers: impl Iterator<Item = &'a Row>) -> String {
    let headers: Vec<&Row> = headers.collect();
    let Some(header) = headers.iter().rev().max_by_key(|row| row.cells.len()) else {
        return "it has no header; give the columns by number, from 0".to_owned();
    };
    let missing = wanted.iter().find_map(|&column| match column {
        Column::Named(name) if place_of(column, header).is_none() => Some(name),
        _ => None,
    });
    let (name, cells) = (missing.unwrap_or_default(), header.cells.iter().take(30));
    format!(
        "line {} has no header `{name:.40}`. {:.400} A number from 0 names a column too",
        header.line,
        hooke_expr::spelling::suggest(name, cells)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "time,acc,note\n0,1.5,a\n0.5,-2.25,b\n2,3e-3,c\n";
    const NAMED: [Column; 2] = [Column::Named("time"), Column::Named("acc")];
    const NUMBERED: [Column; 2] = [Column::Numbered(0), Column::Numbered(1)];

    #[test]
    fn a_file_reads_alike_however_it_was_saved() {
        let with_commas = |separator: &str| CLEAN.replace(',', separator).replace('.', ",");
        for text in [
            CLEAN.to_owned(),
            with_commas(";"),
            with_commas("\t"),
            with_commas("  "),
            CLEAN.replace(',', " , "),
            CLEAN.replace(',', " ").replace("time", "# Time"),
            CLEAN.replace("1.5", "\"1,5\"").replace("-2.25", "−2.25"),
            CLEAN.replace("note\n", "note\n(s),(m/s²),\n"),
            CLEAN.replace('\n', "\n\n,,\n% a remark\n"),
            format!("Run 4, on the 12\" table\n\n{}", CLEAN.to_uppercase()),
            format!("sep=;\n{}", with_commas(";")),
        ] {
            for wanted in [NAMED, NUMBERED] {
                let values = read(&text, &wanted).map(|columns| columns.values);
                assert_eq!(
                    values,
                    Ok(vec![vec![0.0, 0.5, 2.0], vec![1.5, -2.25, 3e-3]]),
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn a_fault_is_named_with_its_line() {
        for (from, to, words) in [
            ("-2.25", "n/a", "line 4 has `n/a`"),
            ("0.5", "#DIV/0!", "line 4 has `#DIV/0!`"),
            ("0,1.5", "#N/A,1.5", "line 3 has `#N/A`"),
            ("1.5", "", "line 3 has an empty cell"),
            ("1.5", "nan", "line 3 has `nan`"),
            ("1.5", "\"1,500\"", "line 3 has `1,500`"),
            (",3e-3,c", "", "line 5 has no column 1"),
            ("acc", "accel", "line 2 has no header `acc`"),
        ] {
            let error = read(&format!("# mine\n{}", CLEAN.replace(from, to)), &NAMED).unwrap_err();
            assert!(error.starts_with(words), "{error}");
        }
    }
}
