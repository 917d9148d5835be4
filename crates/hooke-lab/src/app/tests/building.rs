//! A system of one's own, without its text.

use super::*;
use crate::templates::TEMPLATES;

impl User {
    fn starts(template: &str) -> Self {
        let mut user = User::at([1280.0, 1200.0], BuiltIn::ALL[0].draft());
        user.click("File");
        user.harness.get_by_label_contains("New").click();
        user.harness.run_steps(3);
        user.click(template);
        user
    }

    fn add(&mut self, noun: &str, name: &str, (meaning, value): (&str, &str)) {
        self.click("Add to the equations");
        self.click(&format!("A {noun}"));
        self.fill(Role::TextInput, Some(&format!("New {noun}")), name);
        self.fill(Role::TextInput, Some(meaning), value);
        self.click("Add");
    }

    fn write(&mut self, label: &str, text: &str) {
        self.fill(Role::MultilineTextInput, Some(label), text);
        self.press(Modifiers::NONE, Key::Enter);
    }

    fn names(&self) -> Vec<String> {
        self.experiment().scene().names().collect()
    }
}

#[test]
fn every_template_moves_and_is_typeset() {
    for (name, _) in TEMPLATES {
        let mut user = User::starts(name);
        let start = user.state();
        user.press(Modifiers::NONE, Key::E);
        user.press(Modifiers::NONE, Key::D);
        user.wait(1.0);
        assert!(
            user.state() != start && user.lab().notice.is_none(),
            "{name}"
        );
        assert!(
            user.sees("Copy as LaTeX") && !user.sees("too long"),
            "{name}"
        );
    }
}

#[test]
fn a_second_mass_is_added_and_taken_away_in_the_form() {
    let mut user = User::starts(TEMPLATES[0].0);
    user.fill(Role::TextInput, Some("Name of the scene"), "Two \"masses\"");
    user.press(Modifiers::NONE, Key::Enter);
    assert_eq!(*user.host.title.borrow(), "Two \"masses\" – Hooke");
    user.add("coordinate", "y", ("Starts at", "0.25"));
    user.add("parameter", "K", ("Its value", "10"));
    user.add("definition", "gap", ("Stands for", "y - x"));
    user.write("L =", "m*x_dot^2/2 + m*y_dot^2/2 - k*x^2/2 - K*gap^2/2");
    user.set("c", "0");
    assert_eq!(user.names(), ["x", "y", "x_dot", "y_dot"]);
    user.click("Normal mode 2");
    let golden = 5.0_f64.sqrt().midpoint(1.0) * 10.0_f64.sqrt() / std::f64::consts::TAU;
    assert!(
        user.sees(&format!("{golden:.4} Hz")),
        "{:?}",
        user.lab().status().notice
    );

    user.click("Remove the parameter K");
    assert!(user.sees("The parameter K stays. “Lagrangian” has it."));
    user.click("Remove the coordinate y");
    assert!(
        user.names() == ["x", "x_dot"] && !user.text().contains("y_dot"),
        "{:?}",
        user.lab().status().notice
    );
    user.write("L =", "m*x_dot^2/2 - k*x^2/2");
    for term in ["definition gap", "parameter K", "parameter y"] {
        user.click(&format!("Remove the {term}"));
    }
    assert!(
        user.text()
            .contains("parameters = { m = 1, k = 10, c = 0 }"),
        "{}",
        user.text()
    );
    user.add("parameter", "x", ("Its value", "1"));
    assert!(user.sees("“x” is a coordinate already"));
}

#[test]
fn a_constraint_is_removed_and_another_added() {
    let mut user = User::starts("Constraint: a bead on a wire");
    user.click("Remove the constraint wire");
    user.add("constraint", "slope", ("Stays zero", "y - a*x"));
    user.click("Reset");
    user.wait(0.5);
    let (t, x) = (user.experiment().time(), user.state()[0]);
    assert!(
        (x - (1.0 - 9.81 * 0.7 / 1.49 * t * t / 2.0)).abs() < 1e-6,
        "{t} {x}"
    );
}

#[test]
fn a_coordinate_is_added_to_rates_and_to_a_hamiltonian_and_removed_again() {
    for name in ["Hamiltonian: an orbit", "Rates: predators and prey"] {
        let mut user = User::starts(name);
        let (before, names) = (user.text(), user.names());
        user.add("coordinate", "z", ("Starts at", "1"));
        assert!(user.names().contains(&"z".to_owned()), "{name}");
        user.click("Remove the coordinate z");
        assert_eq!((user.text(), user.names()), (before, names));
    }
}

#[test]
fn the_equations_of_motion_are_copied_as_latex() {
    let mut user = User::starts(TEMPLATES[0].0);
    user.click("Typeset the equations of motion");
    let latex = user.copied("Copy as LaTeX").replace(' ', "");
    assert!(
        latex.contains(r"m\ddot{x}=-kx-c\dot{x}") || latex.contains(r"m\ddot{x}=-c\dot{x}-kx"),
        "{latex}"
    );
}

#[test]
fn help_has_the_syntax_and_leads_to_the_manual() {
    let mut user = User::opens("lorenz");
    user.click("Help");
    user.click("Writing equations");
    assert!(user.sees("The rate of the coordinate x"));
    user.harness.get_by_label("Manual: Equations").click();
    user.harness.step();
    let commands = &user.harness.output().platform_output.commands;
    assert!(
        matches!(&commands[..], [OutputCommand::OpenUrl(own), ..] if own.url == "https://example.org/manual/equations.html"),
        "{commands:?}"
    );
}
