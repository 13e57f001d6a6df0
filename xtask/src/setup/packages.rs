//! The system's packages that the tasks need, and how to tell whether each is installed.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::process::succeeds;

/// A package of the system, with its name on each family of distributions.
#[derive(Clone, Copy, PartialEq)]
pub struct Package {
    probe: Probe,
    pub debian: &'static str,
    pub fedora: &'static str,
    pub arch: &'static str,
}

/// What shows that a package is installed.
#[derive(Clone, Copy, PartialEq)]
enum Probe {
    /// This program is on the PATH.
    Program(&'static str),
    /// This file or folder exists.
    File(&'static str),
    /// This line of shell succeeds.
    Command(&'static str),
}

impl Package {
    pub fn is_installed(&self) -> bool {
        match self.probe {
            Probe::Program(name) => has_program(name),
            Probe::File(path) => Path::new(path).exists(),
            Probe::Command(line) => succeeds(Command::new("sh").args(["-c", line])),
        }
    }

    /// Describes a package that has the same name on every distribution.
    const fn new(probe: Probe, name: &'static str) -> Self {
        Self { probe, debian: name, fedora: name, arch: name }
    }

    const fn on_fedora(mut self, name: &'static str) -> Self {
        self.fedora = name;
        self
    }

    const fn on_arch(mut self, name: &'static str) -> Self {
        self.arch = name;
        self
    }
}

/// Says whether a program is on the PATH, or among the system's own in `/usr/sbin`.
pub fn has_program(name: &str) -> bool {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<PathBuf> = std::env::split_paths(&search_path).collect();
    folders.push("/usr/sbin".into());
    folders.iter().any(|folder| folder.join(name).exists())
}

/// Names the package that brings the program `name`.
const fn program(name: &'static str, package: &'static str) -> Package {
    Package::new(Probe::Program(name), package)
}

/// Names the package that brings the file or folder at `path`.
const fn file(path: &'static str, package: &'static str) -> Package {
    Package::new(Probe::File(path), package)
}

/// Names the package that makes a line of shell succeed.
const fn command(line: &'static str, package: &'static str) -> Package {
    Package::new(Probe::Command(line), package)
}

const XVFB: Package = program("Xvfb", "xvfb")
    .on_fedora("xorg-x11-server-Xvfb")
    .on_arch("xorg-server-xvfb");
const OPENBOX: Package = program("openbox", "openbox");
const XTERM: Package = program("xterm", "xterm");
const SSH: Package = program("ssh", "openssh-client")
    .on_fedora("openssh-clients")
    .on_arch("openssh");
const SSHD: Package = program("sshd", "openssh-server").on_arch("openssh");
const DBUS: Package = program("dbus-daemon", "dbus").on_fedora("dbus-daemon");
const DBUS_SEND: Package = program("dbus-send", "dbus-bin")
    .on_fedora("dbus-tools")
    .on_arch("dbus");
const OPENSSL: Package = program("openssl", "openssl");
const UNSHARE: Package = program("unshare", "util-linux");
const MOUNT: Package = program("mount", "mount")
    .on_fedora("util-linux")
    .on_arch("util-linux");
pub const BUBBLEWRAP: Package = program("bwrap", "bubblewrap");
const NPM: Package = program("npm", "npm");
const STRACE: Package = program("strace", "strace");

pub const CPP: Package = program("c++", "g++").on_fedora("gcc-c++").on_arch("gcc");
pub const DPKG: Package = program("dpkg-deb", "dpkg");
const AT_SPI: Package = file("/usr/share/dbus-1/services/org.a11y.Bus.service", "at-spi2-core");
const WIDGET_FACTORY: Package = program("gtk3-widget-factory", "gtk-3-examples")
    .on_fedora("gtk3-devel")
    .on_arch("gtk3-demos");

/// What `adom-bridge --virtual-display` starts.
pub const VIRTUAL_DISPLAY: &[Package] = &[XVFB, OPENBOX, DBUS, AT_SPI];

/// What confines commands, and the tools that the tests run confined.
pub const BUILD_TOOLS: &[Package] = &[
    BUBBLEWRAP,
    NPM,
    program("cc", "gcc"),
    program("make", "make"),
    command("/usr/bin/python3 -c 'import ensurepip'", "python3-venv")
        .on_fedora("python3")
        .on_arch("python"),
];

/// The tools with which the model test fills disks and kills processes.
pub const MODEL: &[Package] = &[UNSHARE, STRACE];

/// The peers and applications of the benchmarks.
pub const BENCH: &[Package] = &[
    SSH,
    SSHD,
    OPENSSL,
    program("rsync", "rsync"),
    WIDGET_FACTORY,
    program("chromium", "chromium"),
    NPM,
    BUBBLEWRAP,
    program("scrot", "scrot"),
    command("/usr/bin/python3 -c 'import pyatspi'", "python3-pyatspi").on_arch("python-atspi"),
];

/// The C tools that dependencies need when they are built for macOS and Windows.
pub const CROSS: &[Package] = &[
    program("clang", "clang"),
    program("llvm-lib", "llvm"),
    program("x86_64-w64-mingw32-gcc", "gcc-mingw-w64-x86-64-win32")
        .on_fedora("mingw64-gcc")
        .on_arch("mingw-w64-gcc"),
];

/// What unpacks and runs KiCad 10.
pub const UNPACKING_DEBIAN: &[Package] = &[
    program("mmdebstrap", "mmdebstrap"),
    file("/usr/share/keyrings/debian-archive-keyring.gpg", "debian-archive-keyring")
        .on_fedora("debian-keyring"),
    UNSHARE,
    MOUNT,
];
/// The libraries that the daemon's windows load as they start.
pub const GRAPHICS: &[Package] = &[
    command("/sbin/ldconfig -p | grep libGL.so.1", "libgl1")
        .on_fedora("libglvnd-glx")
        .on_arch("libglvnd"),
    command("/sbin/ldconfig -p | grep libEGL.so.1", "libegl1")
        .on_fedora("libglvnd-egl")
        .on_arch("libglvnd"),
    command("find /usr/lib*/ -name swrast_dri.so | grep .", "libgl1-mesa-dri")
        .on_fedora("mesa-dri-drivers")
        .on_arch("mesa"),
    command("/sbin/ldconfig -p | grep libxkbcommon-x11", "libxkbcommon-x11-0")
        .on_fedora("libxkbcommon-x11")
        .on_arch("libxkbcommon-x11"),
    command("/sbin/ldconfig -p | grep libXcursor", "libxcursor1")
        .on_fedora("libXcursor")
        .on_arch("libxcursor"),
    command("/sbin/ldconfig -p | grep libXi.so", "libxi6")
        .on_fedora("libXi")
        .on_arch("libxi"),
];

/// The Python that runs the tests' stand-ins and sample bridges.
pub const PYTHON: &[Package] = &[file("/usr/bin/python3", "python3").on_arch("python")];

/// The browser that the browser bridge drives.
pub const CHROMIUM: &[Package] = &[program("chromium", "chromium")];

/// A Secret Service, and the tools with which the tests look into it.
pub const KEYCHAIN: &[Package] = &[
    DBUS,
    DBUS_SEND,
    program("gnome-keyring-daemon", "gnome-keyring"),
    program("secret-tool", "libsecret-tools")
        .on_fedora("libsecret")
        .on_arch("libsecret"),
];

/// Git, with which the tests make repositories.
pub const GIT: &[Package] = &[program("git", "git")];

/// The HTTP client that the manual's examples use.
pub const CURL: &[Package] = &[program("curl", "curl")];

/// The program from which the macOS code learns about open files. That code's unit tests run on
/// Linux too.
pub const LSOF: &[Package] = &[program("lsof", "lsof")];

/// The tools that give a test its own disk or network, or kill a process at a chosen system call.
pub const NAMESPACES: &[Package] = &[
    UNSHARE,
    STRACE,
    program("ip", "iproute2").on_fedora("iproute"),
    program("setfacl", "acl"),
    MOUNT,
];

/// The servers, proxies and clients that the link and the tunnels are tested through.
pub const SERVERS: &[Package] = &[
    SSH,
    SSHD,
    OPENSSL,
    program("nginx", "nginx-light").on_fedora("nginx").on_arch("nginx"),
    program("tinyproxy", "tinyproxy-bin")
        .on_fedora("tinyproxy")
        .on_arch("tinyproxy"),
    program("xfreerdp", "freerdp2-x11")
        .on_fedora("freerdp")
        .on_arch("freerdp2"),
];

/// The programs that check what reaches an X11 screen, and the small windows that they use.
pub const X11_TOOLS: &[Package] = &[
    XVFB,
    OPENBOX,
    XTERM,
    DBUS,
    DBUS_SEND,
    program("zenity", "zenity"),
    program("xdotool", "xdotool"),
    program("xev", "x11-utils").on_fedora("xev").on_arch("xorg-xev"),
    program("setxkbmap", "x11-xkb-utils")
        .on_fedora("setxkbmap")
        .on_arch("xorg-setxkbmap"),
    program("xclip", "xclip"),
    program("dunst", "dunst"),
    command("fc-list | grep DejaVuSansMono", "fonts-dejavu-core")
        .on_fedora("dejavu-sans-mono-fonts")
        .on_arch("ttf-dejavu"),
];

/// Other people's applications, which the tests open and drive.
pub const APPLICATIONS: &[Package] = &[
    program("thunar", "thunar").on_fedora("Thunar"),
    program("keepassxc", "keepassxc"),
    program("pinentry-gtk-2", "pinentry-gtk2")
        .on_fedora("pinentry-gtk")
        .on_arch("pinentry"),
    program("xdg-open", "xdg-utils"),
    program("script", "bsdutils")
        .on_fedora("util-linux-script")
        .on_arch("util-linux"),
    WIDGET_FACTORY,
];

/// GTK and Qt for Python, in which the tests' own applications are written.
pub const TOOLKITS: &[Package] = &[
    AT_SPI,
    command("/usr/bin/python3 -c 'import gi'", "python3-gi")
        .on_fedora("python3-gobject")
        .on_arch("python-gobject"),
    command(
        r#"/usr/bin/python3 -c 'import gi; gi.require_version("Gtk", "3.0")'"#,
        "gir1.2-gtk-3.0",
    )
    .on_fedora("gtk3")
    .on_arch("gtk3"),
    command("/usr/bin/python3 -c 'import PyQt5.QtWidgets'", "python3-pyqt5")
        .on_fedora("python3-qt5")
        .on_arch("python-pyqt5"),
];

/// What reads text from a screenshot, and records the screen.
pub const OCR_AND_VIDEO: &[Package] = &[
    program("tesseract", "tesseract-ocr")
        .on_fedora("tesseract")
        .on_arch("tesseract"),
    command("tesseract --list-langs | grep -x eng", "tesseract-ocr-eng")
        .on_fedora("tesseract-langpack-eng")
        .on_arch("tesseract-data-eng"),
    program("ffprobe", "ffmpeg").on_fedora("ffmpeg-free"),
];

/// Two Wayland desktops, sway and GNOME's mutter, with the portals that GNOME needs.
pub const WAYLAND: &[Package] = &[
    program("sway", "sway"),
    program("grim", "grim"),
    program("foot", "foot"),
    program("wl-copy", "wl-clipboard"),
    program("Xwayland", "xwayland")
        .on_fedora("xorg-x11-server-Xwayland")
        .on_arch("xorg-xwayland"),
    program("mutter", "mutter"),
    file("/usr/share/dbus-1/services/org.freedesktop.portal.Desktop.service", "xdg-desktop-portal"),
    file("/usr/share/xdg-desktop-portal/portals/gnome.portal", "xdg-desktop-portal-gnome"),
    file("/usr/share/xdg-desktop-portal/portals/gtk.portal", "xdg-desktop-portal-gtk"),
    program("pipewire", "pipewire"),
    program("wireplumber", "wireplumber"),
    program("gst-launch-1.0", "gstreamer1.0-tools")
        .on_fedora("gstreamer1")
        .on_arch("gstreamer"),
    command("gst-inspect-1.0 videoconvert", "gstreamer1.0-plugins-base")
        .on_fedora("gstreamer1-plugins-base")
        .on_arch("gst-plugins-base"),
    command("gst-inspect-1.0 pipewiresrc", "gstreamer1.0-pipewire")
        .on_fedora("pipewire-gstreamer")
        .on_arch("gst-plugin-pipewire"),
];

/// What runs the Windows build.
pub const WINE: &[Package] = &[
    program("wine", "wine"),
    command("wineserver --version", "wine64")
        .on_fedora("wine")
        .on_arch("wine"),
];

/// What builds, signs and checks a release and its login service.
pub const PACKAGING: &[Package] = &[
    DPKG,
    OPENSSL,
    program("systemd-analyze", "systemd"),
    program("shasum", "perl").on_fedora("perl-Digest-SHA"),
];

/// KiCad 9, with its libraries and its demo projects.
pub const KICAD: &[Package] = &[
    // The `render` command is new in KiCad 9, so an older KiCad fails this probe.
    command("kicad-cli pcb render --help", "kicad"),
    file("/usr/share/kicad/demos/video", "kicad-demos").on_fedora("kicad-doc"),
    file("/usr/share/kicad/symbols/Device.kicad_sym", "kicad-symbols")
        .on_fedora("kicad")
        .on_arch("kicad-library"),
    file("/usr/share/kicad/footprints/Resistor_SMD.pretty", "kicad-footprints")
        .on_fedora("kicad")
        .on_arch("kicad-library"),
];

/// What makes a virtual environment for the Python tools.
pub const PYTHON_VENV: &[Package] =
    &[command("/usr/bin/python3 -c 'import ensurepip'", "python3-venv")
        .on_fedora("python3")
        .on_arch("python")];
