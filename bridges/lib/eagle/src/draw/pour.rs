//! Filling a pour, pixel by pixel, for a file that holds only its outline. It is for looking at, not for making.

use adom_assembly::Bounds;
use tiny_skia::Mask;

use super::figures::{Figure, Figures, PADS, Pour, VIAS};
use super::{View, erase};
use crate::board::{Board, OUTLINE};
use crate::layers::{BOTTOM, TOP, length, parameter};

const HALF: u8 = 128;

/// Which pixels can be reached from the seeds, through those that are open.
fn flood(width: usize, open: &[bool], seeds: impl Iterator<Item = usize>) -> Vec<bool> {
    let (mut reached, mut next) = (vec![false; open.len()], Vec::new());
    for seed in seeds {
        next.push(seed);
        while let Some(at) = next.pop() {
            if open.get(at) == Some(&true) && !std::mem::replace(&mut reached[at], true) {
                next.extend([at.wrapping_sub(width), at + width]);
                next.extend(
                    (at % width > 0)
                        .then(|| at - 1)
                        .into_iter()
                        .chain((at % width + 1 < width).then_some(at + 1)),
                );
            }
        }
    }
    reached
}

/// Adds the layer's pours to its mask.
pub fn fill(mask: &mut Mask, view: View, board: &Board, figures: &Figures, layer: u16) {
    let mut pours: Vec<_> = figures.pours.iter().filter(|pour| pour.layer == layer).collect();
    if pours.is_empty() {
        return;
    }
    pours.sort_by_key(|pour| pour.polygon.number("rank").max(1.0) as u8);
    let (width, height) = (mask.width() as usize, mask.height() as usize);
    let Some(edge) = view.mask(
        [mask.width(), mask.height()],
        figures.on(OUTLINE).map(|line| (line, 1.5 * view.pixel)),
    ) else {
        return;
    };
    let open: Vec<_> = edge.data().iter().map(|cover| *cover < HALF).collect();
    let mut outside = flood(width, &open, [0].into_iter());
    // An outline with a gap has no inside.
    if open
        .iter()
        .zip(&outside)
        .filter(|(open, outside)| **open && !**outside)
        .count()
        < width * height / 20
    {
        outside.fill(false);
    }

    for (index, pour) in pours.iter().enumerate() {
        let corners = pour.area.rings.iter().flatten().map(|[x, y]| {
            let mut point = tiny_skia::Point::from_xy(*x as f32, *y as f32);
            view.transform.map_point(&mut point);
            [point.x.into(), point.y.into()]
        });
        let Some(area) = Bounds::from_iter(corners)
            .extent()
            .map(|area| area.grown(2.0 + pour.area.width / view.pixel))
        else {
            continue;
        };
        let (left, top) = (area.x as usize, area.y as usize);
        let size = [
            ((area.x + area.width) as usize).min(width).saturating_sub(left),
            ((area.y + area.height) as usize).min(height).saturating_sub(top),
        ];
        let own_view = View {
            transform: view.transform.post_translate(-(left as f32), -(top as f32)),
            ..view
        };
        let Some(copper) = poured(
            pour,
            &pours[..index],
            own_view,
            size.map(|pixels| pixels as u32),
            board,
            figures,
        ) else {
            continue;
        };
        for (row, y) in copper.data().chunks(size[0]).zip(top..) {
            for (cover, at) in row.iter().zip(y * width + left..).filter(|(_, at)| !outside[*at]) {
                mask.data_mut()[at] = mask.data()[at].max(*cover);
            }
        }
    }
}

fn poured(
    pour: &Pour,
    stronger: &[&Pour],
    view: View,
    size: [u32; 2],
    board: &Board,
    figures: &Figures,
) -> Option<Mask> {
    let (layer, net, rule) =
        (pour.layer, pour.area.net, |name| length(parameter(board.rules(), name)));
    let (gap, thermal_gap) =
        (pour.polygon.number("isolate").max(rule("mdWireWire")), rule("slThermalIsolate"));
    let passing = figures
        .on(VIAS)
        .filter(|via| via.span.as_ref().is_some_and(|span| span.contains(&layer)));
    let (own, foreign): (Vec<_>, Vec<_>) = figures
        .on(layer)
        .chain(figures.on(PADS))
        .chain(passing)
        .partition(|figure| figure.net == net);

    let mut copper = view.mask(size, [(&pour.area, 0.0)])?;
    if pour.polygon.word("thermals") != "no" {
        let relieved = || own.iter().filter_map(|pad| Some((*pad, pad.thermal?)));
        let spokes = relieved().map(|(_, (pose, reach))| {
            let far = reach + thermal_gap;
            let rings = [[[-far, 0.0], [far, 0.0]], [[0.0, -far], [0.0, far]]]
                .map(|ends| ends.map(|end| pose.place(end)).into());
            Figure {
                rings: rings.into(),
                width: pour.area.width.max(0.2),
                ..Figure::default()
            }
        });
        let mut moats = view.mask(size, relieved().map(|(pad, _)| (pad, thermal_gap)))?;
        erase(
            &mut moats,
            &view.mask(size, spokes.collect::<Vec<_>>().iter().map(|spoke| (spoke, 0.0)))?,
        );
        erase(&mut copper, &moats);
    }
    let restricted = [(TOP, 41), (BOTTOM, 42)]
        .into_iter()
        .filter(|(side, _)| *side == layer)
        .flat_map(|(_, restrict)| figures.on(restrict));
    let cutouts = figures
        .cutouts
        .iter()
        .filter(|(own, _)| *own == layer)
        .map(|(_, cutout)| cutout);
    let rivals = stronger
        .iter()
        .filter(|other| other.area.net != net)
        .map(|other| &other.area);
    let kept_from = foreign
        .into_iter()
        .chain(rivals)
        .map(|figure| (figure, gap))
        .chain(restricted.chain(cutouts).map(|figure| (figure, 0.0)));
    erase(
        &mut copper,
        &view.mask(
            size,
            kept_from.chain(figures.on(OUTLINE).map(|line| (line, rule("mdCopperDimension")))),
        )?,
    );

    if pour.polygon.word("orphans") != "yes" {
        let (touched, open) = (
            view.mask(size, own.iter().map(|figure| (*figure, 0.0)))?,
            Vec::from_iter(copper.data().iter().map(|cover| *cover >= HALF)),
        );
        let reached = flood(
            size[0] as usize,
            &open,
            touched
                .data()
                .iter()
                .enumerate()
                .filter(|(_, cover)| **cover >= HALF)
                .map(|(at, _)| at),
        );
        // The soft pixels at its edge stay with it.
        let is_near = |at: usize| {
            [
                at,
                at.wrapping_sub(1),
                at + 1,
                at.wrapping_sub(size[0] as usize),
                at + size[0] as usize,
            ]
            .iter()
            .any(|at| reached.get(*at) == Some(&true))
        };
        copper
            .data_mut()
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| !is_near(*at))
            .for_each(|(_, cover)| *cover = 0);
    }
    Some(copper)
}
