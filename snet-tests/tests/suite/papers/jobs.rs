//! The Cholesky factorisation and the image pipeline, on files of some size.

use std::fs;

use snet_tests::harness::{Project, Target, scratch};
use snet_tests::{example, read};

use crate::support::lines;

fn project(name: &str, files: [&str; 3]) -> Project {
    Project::of_files(files.map(|file| example(name).join(file)))
}

fn the_factor_of_a_product_is_found(target: Target) {
    const ORDER: usize = 23;
    let mut rng = fastrand::Rng::with_seed(1);
    let mut entry = |i, j| if i == j { rng.i32(9..20) } else { rng.i32(-2..3) };
    let factor = Vec::from_iter((0..ORDER).map(|i| Vec::from_iter((0..=i).map(|j| entry(i, j)))));
    let places = || (0..ORDER).flat_map(|j| (j..ORDER).map(move |i| (i, j)));
    let product = lines(places(), |(i, j)| {
        let sum: i32 = factor[i].iter().zip(&factor[j]).map(|(a, b)| a * b).sum();
        format!("{} {} {sum}\r", i + 1, j + 1)
    });
    // With small integers, no step rounds.
    let nonzero = places().filter(|&(i, j)| factor[i][j] != 0);
    let expected = lines(nonzero, |(i, j)| format!("{} {} {}", i + 1, j + 1, factor[i][j]));

    let program = project("cholesky", ["cholesky.snet", "market.c", "tiles.c"]).build(target, &[]);
    let folder = scratch();
    let run = |matrix: &str, tile: u32| {
        let header = "%%MatrixMarket matrix coordinate real symmetric\r\n%\r\n% A remark\r\n";
        fs::write(folder.path().join("A"), format!("{header}{matrix}")).unwrap();
        let job = program.on(4).in_folder(folder.path()).args(["-p", &format!("tile={tile}")]);
        job.run(&format!(r#"{{in="A", out="L{tile}"}}"#))
    };
    for tile in [3, 8, 99] {
        run(&format!("{ORDER} {ORDER} {}\r\n{product}", places().count()), tile).succeeded();
        let written = read(&folder.path().join(format!("L{tile}")));
        assert_eq!(written.splitn(3, '\n').last(), Some(&*expected));
    }
    run("2 2 3\n1 1 1\n2 1 5\n2 2 1", 1).exited(1).said("not positive definite");
    run("2 2 3\n1 1 1\n2 1 5", 1).exited(1).said("A: an entry is missing");
    assert!(!folder.path().join("L1").exists());
}

/// Blur and gradient as two whole-picture convolutions.
fn edges(rgb: &[u8], width: i32, height: i32) -> Vec<u8> {
    let grey = |x: i32, y: i32| {
        let at = 3 * (y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize;
        let weighted = rgb[at..].iter().zip([299, 587, 114]).map(|(&c, w)| i32::from(c) * w);
        (weighted.sum::<i32>() + 500) / 1000
    };
    let convolve = |picture: &dyn Fn(i32, i32) -> i32, kernel: [i32; 9], x: i32, y: i32| {
        (0..9).zip(kernel).map(|(n, w)| w * picture(x + n % 3 - 1, y + n / 3 - 1)).sum::<i32>()
    };
    let blurred = |x, y| (convolve(&grey, [1, 2, 1, 2, 4, 2, 1, 2, 1], x, y) + 8) / 16;
    let pixel = |n: i32| {
        let kernels = [[-1, 0, 1, -2, 0, 2, -1, 0, 1], [-1, -2, -1, 0, 0, 0, 1, 2, 1]];
        let squares = kernels.map(|kernel| convolve(&blurred, kernel, n % width, n / width).pow(2));
        (squares[0] + squares[1]).isqrt().min(255) as u8
    };
    (0..width * height).map(pixel).collect()
}

fn strips_join_without_seams(target: Target) {
    let program = project("edges", ["edges.snet", "netpbm.c", "filters.c"]).build(target, &[]);
    let (folder, mut rng) = (scratch(), fastrand::Rng::with_seed(1));
    let (mut input, mut expected) = (String::new(), Vec::new());
    for (width, height) in [(40, 200), (1, 1), (17, 64)] {
        let rgb = Vec::from_iter((0..3 * width * height).map(|_| rng.u8(..)));
        let header = |kind| format!("P{kind}\n{width} {height}\n255\n").into_bytes();
        fs::write(folder.path().join(format!("{width}.ppm")), [header(6), rgb.clone()].concat())
            .unwrap();
        input += &format!("{{in=\"{width}.ppm\", out=\"{width}.pgm\"}}\n");
        expected.push((format!("{width}.pgm"), [header(5), edges(&rgb, width, height)].concat()));
    }
    let job = program.on(8).in_folder(folder.path());
    assert_eq!(job.run(&input).succeeded().stdout.lines().count(), expected.len());
    for (name, bytes) in expected {
        assert!(fs::read(folder.path().join(&name)).unwrap() == bytes, "{name} differs");
    }
    fs::write(folder.path().join("short"), "P5 9 9 255 few").unwrap();
    job.run(r#"{in="short", out="none"}"#).exited(1).said("short: pixels are missing");
}

on_both_targets!(the_factor_of_a_product_is_found, strips_join_without_seams);
