//! The applications that are treated specially, as Linux, macOS and Windows name them.
//!
//! Names are written in lower case, with nothing but their letters and digits.

/// The names of one kind of application.
pub struct Names {
    /// Each is a whole name, or the last part of an id such as `org.kde.konsole`.
    pub whole: &'static [&'static str],
    /// Each may occur anywhere in a name.
    pub parts: &'static [&'static str],
}

/// Password managers, authenticators, and the system's dialogs that ask for credentials.
#[rustfmt::skip]
pub const SECRET_KEEPERS: Names = Names {
    whole: &[
        "secrets", "passwords", "seahorse", "keysmith", "kleopatra", "gpa", "revelation", "qtpass",
        "padloc", "keeper", "authy", "enteauth", "ente", "2fas", "secretsd", "securityagent",
        "coreautha", "localauthenticationuiagent", "consent", "logonui", "credwiz", "lxpolkit",
        "gksu", "kdesu", "kdesud", "pwsafe", "keyring",
    ],
    parts: &[
        "keepass", "keeweb", "macpass", "strongbox", "1password", "bitwarden", "lastpass",
        "dashlane", "enpass", "nordpass", "protonpass", "roboform", "buttercup", "passwordsafe",
        "passwordmanager", "keychainaccess", "kwallet", "ksecretd", "authenticator", "yubioath",
        "otpclient", "winauth", "pinentry", "askpass", "gcrprompter", "polkit", "policykit",
        "credentialui",
    ],
};

/// Terminals, editors that are built around one, and windows onto another computer.
#[rustfmt::skip]
pub const TERMINALS: Names = Names {
    whole: &[
        "st", "st256color", "foot", "footclient", "kitty", "konsole", "console", "kgx", "ptyxis",
        "alacritty", "ghostty", "tilix", "terminator", "terminology", "guake", "yakuake", "tilda",
        "sakura", "blackbox", "contour", "rio", "warp", "hyper", "tabby", "termius", "termite",
        "eterm", "aterm", "mlterm", "zutty", "cmd", "conhost", "openconsole", "pwsh", "wsl",
        "wslhost", "bash", "mintty", "putty", "code", "codeoss", "codeinsiders", "codium",
        "vscodium", "cursor", "windsurf", "zed", "emacs", "gvim", "macvim", "neovide", "kate",
        "geany", "xcode", "devenv", "idea64", "clion64", "pycharm64", "clion", "pycharm",
        "intellijidea", "scripteditor", "automator", "mstsc", "remmina",
    ],
    parts: &[
        "terminal", "xterm", "rxvt", "wezterm", "iterm", "roxterm", "coolretroterm", "powershell",
        "conemu", "visualstudiocode", "jetbrains", "vncviewer", "freerdp",
    ],
};

/// Launchers, and the desktop's own panels and file managers, which start any program.
#[rustfmt::skip]
pub const LAUNCHERS: Names = Names {
    whole: &[
        "rofi", "wofi", "tofi", "fuzzel", "dmenu", "bemenu", "albert", "synapse", "kupfer",
        "krunner", "gmrun", "walker", "plank", "tint2", "polybar", "waybar", "cinnamon", "mutter",
        "kwin", "openbox", "xfdesktop", "nautilus", "nemo", "nemodesktop", "caja", "thunar",
        "dolphin", "files", "dock", "finder", "spotlight", "launchpad", "alfred", "raycast",
        "shortcuts", "siri", "systemuiserver", "windowserver", "loginwindow", "explorer",
        "searchhost", "searchapp", "searchui", "taskmgr",
    ],
    parts: &[
        "launcher", "appfinder", "gnomeshell", "plasmashell", "xfce4panel", "lxpanel", "lxqtpanel",
        "lxqtrunner", "matepanel", "budgiepanel", "wingpanel", "pcmanfm", "experiencehost",
        "powertoys",
    ],
};

/// The system's settings and installers. On Windows, one process frames Settings and its like.
#[rustfmt::skip]
pub const SETTINGS: Names = Names {
    whole: &[
        "control", "mmc", "regedit", "msconfig", "rundll32", "msiexec", "sechealthui",
        "applicationframehost", "installer", "software", "discover", "synaptic", "gparted", "disks",
        "diskutility", "gnomedisks", "tweaks", "gnometweaks", "extensions", "dconfeditor",
        "nmconnectioneditor", "obconf", "appstore",
    ],
    parts: &[
        "settings", "systempreferences", "systemproperties", "controlcenter", "controlpanel",
        "kcmshell", "lxqtconfig", "gnomesoftware", "softwareproperties", "updatemanager", "yast2",
    ],
};

/// The daemon's own windows.
pub const OWN: Names = Names { whole: &[], parts: &["adombridge"] };

/// The programs that show dialogs on behalf of other applications, and of the system too.
pub const DIALOG_HOSTS: Names = Names {
    whole: &[],
    parts: &["desktopportal", "implportal", "openandsavepanel"],
};
