//! The secrets in a folder are as closed to its commands as they are to the file verbs.

use super::project::Project;

const SECRET: &str = "may hold secrets";

#[test]
fn a_secret_in_the_folder_can_be_neither_read_nor_moved_into_view() {
    let project = Project::after(
        "mkdir -p keys deep/.aws; echo hunter2 > .env; echo hunter2 > deep/.aws/credentials
         printf -- '-----BEGIN PRIVATE KEY-----\\nhunter2\\n' > keys/signing.pem
         echo sample > .env.example",
    );

    project.run_blocked("cat .env", SECRET);
    for command in ["mv .env a", "ln .env a", "mv keys node_modules", "rm .env", "echo x > .env"] {
        project.run_blocked(command, SECRET);
    }
    let search = project.run("chmod -R u+rwx . 2>/dev/null; grep -rs -e hunter2 -e sample .");

    assert_eq!(search["stdout"], "./.env.example:sample\n");
    assert_eq!(project.read(".env"), "hunter2\n");
}

#[test]
fn a_secret_that_the_owner_adds_later_is_hidden_until_it_is_granted() {
    let project = Project::after("mkdir app");
    project.run_unhindered("true");

    project.as_owner("echo hunter2 > app/.env");

    project.run_blocked("cat app/.env", SECRET);
    project.rig.desktop.owner(&["grant", "~/firmware/app/.env"]);
    assert_eq!(project.run_unhindered("cat app/.env"), "hunter2\n");
}

#[test]
fn git_works_beside_a_committed_settings_file_and_a_token_that_it_is_not_shown() {
    let project = Project::after(
        "git init -q; echo fund=false > .npmrc; git add .; git commit -qm Start
         git remote add origin https://owner:hunter2@example.com/firmware.git
         mkdir -p .git/modules/lib/hal; cp .git/config .git/modules/lib/hal/",
    );

    let output = project.run_unhindered(
        "git status --short; echo 1 > a; git add .; git commit -qm A; cat .git/config .git/modules/*/*/config",
    );
    project.run_blocked("git config user.name Agent", SECRET);

    assert!(output.starts_with("[core]") && !output.contains("hunter2"), "{output}");
    assert!(project.read(".git/config").contains("hunter2"));
    assert_eq!(project.as_owner("git show HEAD:.npmrc"), "fund=false\n");
}
