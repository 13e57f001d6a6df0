//! `cargo xtask test` runs the checks and the tests: all, one area, or those that install nothing.
//!
//! An *area* is a named group of end-to-end tests, with the things that they need installed.

mod areas;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use areas::{AREAS, Area};

use crate::setup::{self, Need, packages};
use crate::workspace::{Profile, cargo};
use crate::{cross, generate, lint, process};

/// The name that runs the linters, as if they were an area.
const LINT: &str = "lint";
/// The name that runs the crates' unit tests and documentation examples, as if they were an area.
const UNIT: &str = "unit";

const LINT_NEEDS: [Need; 3] = [Need::RustLinters, Need::PythonTools, Need::CrossCompiler];
/// The only package that any unit test needs.
const UNIT_NEED: Need = Need::Packages(packages::LSOF);
/// Matches the names of the unit tests that need that package. `--quick` skips those tests.
const UNIT_TESTS_WITH_NEED: &str = "lsof::";

/// Most tests spend their time waiting on other processes, so more run at once than there are cores.
const TEST_THREADS: &str = "5";

#[derive(clap::Args)]
#[command(after_help = list_of_areas())]
pub struct Options {
    /// Run only this area [default: everything]
    area: Option<String>,
    /// Run only the area's tests whose names hold this
    filter: Option<String>,
    /// Install nothing, and run only what needs no system package, on an unoptimized build
    #[arg(long)]
    quick: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let profile = if options.quick { Profile::Quick } else { Profile::Dev };
    let filter = options.filter.as_deref();
    match options.area.as_deref() {
        None if options.quick => run_quick(),
        None => run_everything(),
        Some(LINT) if options.quick => {
            lint::style()?;
            lint::clippy(Profile::Quick)
        }
        Some(LINT) => {
            setup::ensure(&LINT_NEEDS)?;
            run_linters()
        }
        Some(UNIT) => run_unit_tests(profile, filter),
        Some(name) => run_area(name, profile, filter),
    }
}

fn run_everything() -> Result<()> {
    let mut needs = LINT_NEEDS.to_vec();
    needs.push(UNIT_NEED);
    for area in AREAS {
        needs.extend(area.needs);
    }
    setup::ensure(&needs)?;

    run_linters()?;
    cross::build_for_wine()?;
    generate::check(Profile::Dev)?;
    // This takes every test of the workspace, so a test that is in no area still runs.
    process::run(&mut cargo_test(Profile::Dev, &["--tests"]))?;
    process::run(&mut cargo_test(Profile::Dev, &["--doc"]))
}

fn run_quick() -> Result<()> {
    lint::style()?;
    generate::check(Profile::Quick)?;
    let filter = None;
    run_unit_tests(Profile::Quick, filter)?;

    let mut skipped = vec![LINT];
    for area in AREAS {
        if area.needs.is_empty() {
            run_tests_of(area, Profile::Quick, filter)?;
        } else {
            skipped.push(area.name);
        }
    }
    println!("The quick tests pass. Skipped, as they need installs: {}.", skipped.join(", "));
    Ok(())
}

fn run_linters() -> Result<()> {
    lint::style()?;
    lint::python()?;
    lint::clippy(Profile::Dev)?;
    cross::lint()
}

fn run_unit_tests(profile: Profile, filter: Option<&str>) -> Result<()> {
    // Some unit tests run the workspace's executables.
    profile.build()?;
    let mut unit_tests = cargo_test(profile, &["--lib", "--bins"]);
    if profile == Profile::Quick {
        println!("Skipped: the unit tests of `{UNIT_TESTS_WITH_NEED}`, which need that program.");
        unit_tests.args(["--skip", UNIT_TESTS_WITH_NEED]);
    } else {
        setup::ensure(&[UNIT_NEED])?;
    }
    process::run(unit_tests.args(filter))?;
    process::run(cargo_test(profile, &["--doc"]).args(filter))
}

fn run_area(name: &str, profile: Profile, filter: Option<&str>) -> Result<()> {
    let area = AREAS
        .iter()
        .find(|area| area.name == name)
        .with_context(|| format!("there is no area `{name}`\n\n{}", list_of_areas()))?;
    if profile == Profile::Quick {
        ensure!(area.needs.is_empty(), "`{name}` needs system packages, so leave out --quick");
    }
    setup::ensure(area.needs)?;
    if area.needs.contains(&Need::CrossCompiler) {
        cross::build_for_wine()?;
    }
    profile.build()?;
    run_tests_of(area, profile, filter)
}

/// Runs an area's tests on executables that have been built.
fn run_tests_of(area: &Area, profile: Profile, filter: Option<&str>) -> Result<()> {
    let mut ran_any = false;
    for target in area.test_targets {
        let any_prefix = "";
        ran_any |= run_matching(target, any_prefix, profile, filter)?;
    }
    ran_any |= run_matching("e2e", &format!("{}::", area.name), profile, filter)?;
    ensure!(ran_any, "no test of `{}` has that in its name", area.name);
    Ok(())
}

/// Runs the tests of `target` whose names start with `prefix` and hold `filter`.
///
/// Says whether there were any. The tests are listed and picked here, because the test runner's own
/// filters cannot require both a prefix and a substring.
fn run_matching(
    target: &str,
    prefix: &str,
    profile: Profile,
    filter: Option<&str>,
) -> Result<bool> {
    let listing = process::output(cargo_test(profile, &["--test", target]).arg("--list"))?;
    let substring = filter.unwrap_or_default();
    let names: Vec<_> = listing
        .lines()
        .filter_map(|line| line.strip_suffix(": test"))
        .filter(|name| name.starts_with(prefix) && name.contains(substring))
        .collect();
    if names.is_empty() {
        return Ok(false);
    }
    let status = cargo_test(profile, &["--test", target])
        .arg("--exact")
        .args(names)
        .status()?;
    ensure!(status.success(), "a test failed");
    Ok(true)
}

/// Starts a `cargo test` command line for some targets. Further arguments go to the test runner.
fn cargo_test(profile: Profile, targets: &[&str]) -> Command {
    let mut command = cargo();
    command.args(["test", "--locked", "--workspace", "--profile", profile.name()]);
    command.args(targets);
    command.args(["--", "--test-threads", TEST_THREADS]);
    command
}

fn list_of_areas() -> String {
    let mut lines = vec![
        "Areas (* installs nothing, and so runs with --quick):".to_owned(),
        format!("  {LINT:<11}  rustfmt, the house rules, ruff, mypy, and clippy for all systems"),
        format!("  {UNIT:<11}* the crates' unit tests and documentation examples"),
    ];
    for area in AREAS {
        let mark = if area.needs.is_empty() { '*' } else { ' ' };
        lines.push(format!("  {:<11}{mark} {}", area.name, area.about));
    }
    lines.join("\n")
}
