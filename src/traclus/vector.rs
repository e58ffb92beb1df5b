//! Points with three coordinates, as numbers or as lanes. Planar 2-D data has a third of 0.

use std::ops::{Add, Mul, Sub};

use fearless_simd::Simd;

use crate::runtime::Lanes;
use crate::trajectory::Points;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Vector<T>(pub [T; 3]);

pub(super) type Point = Vector<f64>;

impl<T: Copy + Add<Output = T> + Mul<Output = T>> Vector<T> {
    #[inline(always)]
    pub fn dot(self, other: Self) -> T {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        x * u + y * v + z * w
    }

    #[inline(always)]
    pub fn square(self) -> T {
        self.dot(self)
    }
}

impl Point {
    /// From two or three coordinates.
    #[inline]
    pub fn new(coordinates: &[f64]) -> Self {
        let z = coordinates.get(2).copied().unwrap_or(0.0);
        Self([coordinates[0], coordinates[1], z])
    }

    #[inline]
    pub fn norm(self) -> f64 {
        self.square().sqrt()
    }

    /// The same direction at length 1. The zero vector stays as it is.
    #[inline]
    pub fn unit(self) -> Self {
        self * self.norm().max(f64::MIN_POSITIVE).recip()
    }

    #[inline(always)]
    pub fn splat<S: Simd>(self, simd: S) -> Vector<Lanes<S>> {
        let [x, y, z] = self.0;
        Vector([
            Lanes::splat(simd, x),
            Lanes::splat(simd, y),
            Lanes::splat(simd, z),
        ])
    }
}

impl<S: Simd> Vector<Lanes<S>> {
    /// The points from `first` on, out of one column an axis.
    #[inline(always)]
    pub fn load(simd: S, [x, y, z]: &[impl AsRef<[f64]>; 3], first: usize) -> Self {
        Self([
            Lanes::load(simd, &x.as_ref()[first..]),
            Lanes::load(simd, &y.as_ref()[first..]),
            Lanes::load(simd, &z.as_ref()[first..]),
        ])
    }

    /// `self` in the lanes where `sign` is positive, and `other` in the rest.
    #[inline(always)]
    pub fn if_positive(self, sign: Lanes<S>, other: Self) -> Self {
        let ([x, y, z], [u, v, w], zero) = (self.0, other.0, sign.constant(0.0));
        Self([
            sign.if_at_most(zero, u, x),
            sign.if_at_most(zero, v, y),
            sign.if_at_most(zero, w, z),
        ])
    }
}

impl<T: Copy + Add<Output = T>> Add for Vector<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        Self([x + u, y + v, z + w])
    }
}

impl<T: Copy + Sub<Output = T>> Sub for Vector<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let ([x, y, z], [u, v, w]) = (self.0, other.0);
        Self([x - u, y - v, z - w])
    }
}

impl<T: Copy + Mul<Output = T>> Mul<T> for Vector<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: T) -> Self {
        let [x, y, z] = self.0;
        Self([x * factor, y * factor, z * factor])
    }
}

/// A directed line segment.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line {
    pub start: Point,
    pub end: Point,
}

impl Line {
    /// From one point of a path to another.
    pub fn between(points: Points<'_>, path: usize, ends: [usize; 2]) -> Self {
        let (path, axes) = (points.path(path), points.dimension);
        let [start, end] = ends.map(|point| Point::new(&path[point * axes..][..axes]));
        Self { start, end }
    }

    #[inline]
    pub fn vector(self) -> Point {
        self.end - self.start
    }

    #[inline]
    pub fn length(self) -> f64 {
        self.vector().norm()
    }

    /// The point that lies `fraction` of the way along.
    #[inline]
    pub fn at(self, fraction: f64) -> Point {
        self.start + self.vector() * fraction
    }

    /// The fraction of the way along at which `point` projects on the infinite line.
    #[inline]
    pub fn project(self, point: Point) -> f64 {
        let vector = self.vector();
        (point - self.start).dot(vector) / vector.square().max(f64::MIN_POSITIVE)
    }
}
