//! A symbol library as a parts vendor supplies it.

/// Returns the text of a library in KiCad 6's format that has one symbol: a filled box with a pin.
pub fn symbol_library(name: &str, description: &str) -> String {
    format!(
        r#"(kicad_symbol_lib (version 20211014) (generator vendor)
  (symbol "{name}" (in_bom yes) (on_board yes)
    (property "Reference" "U" (id 0) (at 0 5 0))
    (property "Value" "{name}" (id 1) (at 0 -5 0))
    (property "Footprint" "QFN16" (id 2) (at 0 0 0) (effects (font (size 1 1)) hide))
    (property "ki_description" "{description}" (id 4) (at 0 0 0) (effects (font (size 1 1)) hide))
    (symbol "{name}_1_1"
      (rectangle (start -4 3) (end 4 -3) (stroke (width 0.2)) (fill (type background)))
      (pin input line (at -6.54 0 0) (length 2.54) (name "IN") (number "1")))))"#
    )
}
