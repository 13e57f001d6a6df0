//! Installing the system packages that a task lacks.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail};

use crate::{output, run};

/// A program on the PATH, a file, or a command line that must succeed; and the package that it takes on Debian,
/// Fedora and Arch.
#[derive(Clone, Copy)]
pub struct Package(&'static str, [&'static str; 3]);

const XVFB: Package = Package("Xvfb", ["xvfb", "xorg-x11-server-Xvfb", "xorg-server-xvfb"]);
const OPENBOX: Package = Package("openbox", ["openbox"; 3]);
const XTERM: Package = Package("xterm", ["xterm"; 3]);
const SSH: Package = Package("ssh", ["openssh-client", "openssh-clients", "openssh"]);
const SSHD: Package = Package("sshd", ["openssh-server", "openssh-server", "openssh"]);
const DBUS: Package = Package("dbus-daemon", ["dbus", "dbus-daemon", "dbus"]);
const OPENSSL: Package = Package("openssl", ["openssl"; 3]);
const UNSHARE: Package = Package("unshare", ["util-linux"; 3]);
const STRACE: Package = Package("strace", ["strace"; 3]);

pub const CPP: Package = Package("c++", ["g++", "gcc-c++", "gcc"]);
pub const DPKG: Package = Package("dpkg-deb", ["dpkg"; 3]);
const AT_SPI: Package =
    Package("/usr/share/dbus-1/services/org.a11y.Bus.service", ["at-spi2-core"; 3]);
const WIDGET_FACTORY: Package =
    Package("gtk3-widget-factory", ["gtk-3-examples", "gtk3-devel", "gtk3-demos"]);

pub const VIRTUAL_DISPLAY: &[Package] = &[XVFB, OPENBOX, DBUS, AT_SPI];
pub const MODEL: &[Package] = &[UNSHARE, STRACE];
pub const BENCH: &[Package] = &[
    SSH,
    SSHD,
    OPENSSL,
    Package("rsync", ["rsync"; 3]),
    WIDGET_FACTORY,
    Package("chromium", ["chromium"; 3]),
    Package("npm", ["npm"; 3]),
    Package("scrot", ["scrot"; 3]),
    Package(
        "/usr/bin/python3 -c 'import pyatspi'",
        ["python3-pyatspi", "python3-pyatspi", "python-atspi"],
    ),
];
pub const CROSS: &[Package] = &[
    Package("clang", ["clang"; 3]),
    Package("llvm-lib", ["llvm"; 3]),
    Package(
        "x86_64-w64-mingw32-gcc",
        ["gcc-mingw-w64-x86-64-win32", "mingw64-gcc", "mingw-w64-gcc"],
    ),
];
pub const UNPACKING_DEBIAN: &[Package] = &[
    Package("mmdebstrap", ["mmdebstrap"; 3]),
    Package(
        "/usr/share/keyrings/debian-archive-keyring.gpg",
        ["debian-archive-keyring", "debian-keyring", "debian-archive-keyring"],
    ),
    Package("unshare", ["util-linux"; 3]),
    Package("mount", ["mount", "util-linux", "util-linux"]),
];
/// What the windows load as they start.
pub const WINDOWS: &[Package] = &[
    Package("/sbin/ldconfig -p | grep libGL.so.1", ["libgl1", "libglvnd-glx", "libglvnd"]),
    Package("/sbin/ldconfig -p | grep libEGL.so.1", ["libegl1", "libglvnd-egl", "libglvnd"]),
    Package(
        "find /usr/lib*/ -name swrast_dri.so | grep .",
        ["libgl1-mesa-dri", "mesa-dri-drivers", "mesa"],
    ),
    Package(
        "/sbin/ldconfig -p | grep libxkbcommon-x11",
        ["libxkbcommon-x11-0", "libxkbcommon-x11", "libxkbcommon-x11"],
    ),
    Package("/sbin/ldconfig -p | grep libXcursor", ["libxcursor1", "libXcursor", "libxcursor"]),
    Package("/sbin/ldconfig -p | grep libXi.so", ["libxi6", "libXi", "libxi"]),
];
pub const TEST: &[Package] = &[
    XVFB,
    OPENBOX,
    XTERM,
    SSH,
    SSHD,
    OPENSSL,
    DBUS,
    Package("dbus-send", ["dbus-bin", "dbus-tools", "dbus"]),
    Package("/usr/bin/python3", ["python3", "python3", "python"]),
    Package("thunar", ["thunar", "Thunar", "thunar"]),
    Package("xfreerdp", ["freerdp2-x11", "freerdp", "freerdp2"]),
    Package("chromium", ["chromium"; 3]),
    Package("xdg-open", ["xdg-utils"; 3]),
    UNSHARE,
    STRACE,
    Package("setfacl", ["acl"; 3]),
    Package("ip", ["iproute2", "iproute", "iproute2"]),
    Package("zenity", ["zenity"; 3]),
    Package("xdotool", ["xdotool"; 3]),
    Package("xev", ["x11-utils", "xev", "xorg-xev"]),
    Package("setxkbmap", ["x11-xkb-utils", "setxkbmap", "xorg-setxkbmap"]),
    Package("nginx", ["nginx-light", "nginx", "nginx"]),
    Package("tinyproxy", ["tinyproxy-bin", "tinyproxy", "tinyproxy"]),
    Package("curl", ["curl"; 3]),
    Package("script", ["bsdutils", "util-linux-script", "util-linux"]),
    Package("/usr/bin/python3 -c 'import ensurepip'", ["python3-venv", "python3", "python"]),
    AT_SPI,
    WIDGET_FACTORY,
    Package("/usr/bin/python3 -c 'import gi'", ["python3-gi", "python3-gobject", "python-gobject"]),
    Package(
        r#"/usr/bin/python3 -c 'import gi; gi.require_version("Gtk", "3.0")'"#,
        ["gir1.2-gtk-3.0", "gtk3", "gtk3"],
    ),
    Package(
        "/usr/bin/python3 -c 'import PyQt5.QtWidgets'",
        ["python3-pyqt5", "python3-qt5", "python-pyqt5"],
    ),
    Package("wine", ["wine"; 3]),
    Package("wineserver --version", ["wine64", "wine", "wine"]),
    DPKG,
    Package("systemd-analyze", ["systemd"; 3]),
    Package("git", ["git"; 3]),
    Package("shasum", ["perl", "perl-Digest-SHA", "perl"]),
    Package("lsof", ["lsof"; 3]),
    Package("dunst", ["dunst"; 3]),
    Package("ffprobe", ["ffmpeg", "ffmpeg-free", "ffmpeg"]),
    Package("xclip", ["xclip"; 3]),
    Package("tesseract", ["tesseract-ocr", "tesseract", "tesseract"]),
    Package(
        "tesseract --list-langs | grep -x eng",
        ["tesseract-ocr-eng", "tesseract-langpack-eng", "tesseract-data-eng"],
    ),
    Package(
        "fc-list | grep DejaVuSansMono",
        ["fonts-dejavu-core", "dejavu-sans-mono-fonts", "ttf-dejavu"],
    ),
    Package("sway", ["sway"; 3]),
    Package("grim", ["grim"; 3]),
    Package("foot", ["foot"; 3]),
    Package("wl-copy", ["wl-clipboard"; 3]),
    Package("Xwayland", ["xwayland", "xorg-x11-server-Xwayland", "xorg-xwayland"]),
    Package("mutter", ["mutter"; 3]),
    Package(
        "/usr/share/dbus-1/services/org.freedesktop.portal.Desktop.service",
        ["xdg-desktop-portal"; 3],
    ),
    Package("/usr/share/xdg-desktop-portal/portals/gnome.portal", ["xdg-desktop-portal-gnome"; 3]),
    Package("/usr/share/xdg-desktop-portal/portals/gtk.portal", ["xdg-desktop-portal-gtk"; 3]),
    Package("pipewire", ["pipewire"; 3]),
    Package("wireplumber", ["wireplumber"; 3]),
    Package("gst-launch-1.0", ["gstreamer1.0-tools", "gstreamer1", "gstreamer"]),
    Package(
        "gst-inspect-1.0 videoconvert",
        ["gstreamer1.0-plugins-base", "gstreamer1-plugins-base", "gst-plugins-base"],
    ),
    Package(
        "gst-inspect-1.0 pipewiresrc",
        ["gstreamer1.0-pipewire", "pipewire-gstreamer", "gst-plugin-pipewire"],
    ),
];

const KICAD: &[Package] = &[
    Package("kicad-cli pcb render --help", ["kicad"; 3]),
    Package("/usr/share/kicad/demos/video", ["kicad-demos", "kicad-doc", "kicad-demos"]),
    Package(
        "/usr/share/kicad/symbols/Device.kicad_sym",
        ["kicad-symbols", "kicad", "kicad-library"],
    ),
    Package(
        "/usr/share/kicad/footprints/Resistor_SMD.pretty",
        ["kicad-footprints", "kicad", "kicad-library"],
    ),
];
const BACKPORTS: &str = "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian bookworm-backports main";

const MANAGERS: [(&str, &[&str]); 3] = [
    ("apt-get", &["-o", "DPkg::Lock::Timeout=600", "install", "-y", "--no-install-recommends"]),
    ("dnf", &["install", "-y"]),
    ("pacman", &["-S", "--needed", "--noconfirm"]),
];

fn is_installed(program: &str) -> bool {
    if program.contains(' ') {
        return output(Command::new("sh").args(["-c", program])).is_ok();
    }
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path)
        .chain([Path::new("/usr/sbin").to_owned()])
        .any(|folder| folder.join(program).exists())
}

pub fn ensure(packages: &[Package]) -> Result<()> {
    install(packages, "", &[])
}

/// Debian 12 has it only in its backports, which are named for this one install and not added to the system.
pub fn ensure_kicad() -> Result<()> {
    const SUITE: &str = "/bookworm-backports";
    if !is_installed("grep -x VERSION_CODENAME=bookworm /etc/os-release") {
        return ensure(KICAD);
    } else if is_installed(
        "grep -rqs '^[^#]*bookworm-backports' /etc/apt/sources.list /etc/apt/sources.list.d",
    ) {
        return install(KICAD, SUITE, &[]);
    }
    let list = crate::target_folder().join("backports.list");
    let own = std::fs::read_to_string("/etc/apt/sources.list").unwrap_or_default();
    std::fs::write(&list, format!("{own}\n{BACKPORTS}\n"))?;
    install(KICAD, SUITE, &["-o", &format!("Dir::Etc::SourceList={}", list.display())])
}

/// `suite` follows each name, and `options` go to the package manager.
fn install(packages: &[Package], suite: &str, options: &[&str]) -> Result<()> {
    let missing: Vec<_> = packages.iter().filter(|package| !is_installed(package.0)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let Some((family, (manager, install))) = MANAGERS
        .iter()
        .enumerate()
        .find(|(_, (manager, _))| is_installed(manager))
    else {
        bail!(
            "install these packages, as Debian names them, first: {}",
            missing
                .iter()
                .map(|package| package.1[0])
                .collect::<Vec<_>>()
                .join(", ")
        );
    };
    let names: Vec<_> = missing
        .iter()
        .map(|package| format!("{}{suite}", package.1[family]))
        .collect();
    println!("Installing with {manager}: {}", names.join(" "));
    let is_root = output(Command::new("id").arg("-u"))?.trim() == "0";
    let as_root = |args: &[&str]| {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        run(command
            .args(["DEBIAN_FRONTEND=noninteractive", manager])
            .args(options)
            .args(args))
    };
    if *manager == "apt-get" {
        as_root(&["-o", "DPkg::Lock::Timeout=600", "update"])?;
    }
    as_root(&Vec::from_iter(install.iter().copied().chain(names.iter().map(String::as_str))))
}

pub fn ensure_components() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if output(Command::new(env!("CARGO")).args([subcommand, "--version"])).is_err() {
            println!("Installing with rustup: {component}");
            run(Command::new("rustup").args(["component", "add", component]))?;
        }
    }
    Ok(())
}
