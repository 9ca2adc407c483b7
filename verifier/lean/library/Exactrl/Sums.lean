import Exactrl.Definitions
/-! Order, sums and maxima. -/
namespace Exactrl
open Lean.Grind
variable {K X Y : Type} [OrderedField K]

theorem le_refl (x : K) : x ≤ x := by grind
theorem le_trans {x y z : K} (h : x ≤ y) (k : y ≤ z) : x ≤ z := by grind
theorem mul_nonneg {x y : K} (h : 0 ≤ x) (k : 0 ≤ y) : 0 ≤ x * y := OrderedRing.mul_nonneg h k
theorem mul_pos {x y : K} (h : 0 < x) (k : 0 < y) : 0 < x * y := OrderedRing.mul_pos h k
theorem mul_le_mul {c x y : K} (h : 0 ≤ c) (k : x ≤ y) : c * x ≤ c * y := OrderedRing.mul_le_mul_of_nonneg_left k h

@[simp] theorem sumOver_nil (f : X → K) : sumOver [] f = 0 := rfl
@[simp] theorem sumOver_cons (x : X) (xs : List X) (f : X → K) : sumOver (x :: xs) f = f x + sumOver xs f := rfl

theorem sumOver_le {xs : List X} {f g : X → K} (h : ∀ x ∈ xs, f x ≤ g x) : sumOver xs f ≤ sumOver xs g := by
  induction xs <;> simp at * <;> grind

theorem sumOver_zero {xs : List X} {f : X → K} (h : ∀ x ∈ xs, f x = 0) : sumOver xs f = 0 := by
  induction xs <;> simp at * <;> grind

theorem le_maxOver {xs : List X} (f : X → K) {x : X} (h : x ∈ xs) : f x ≤ maxOver xs f := by
  fun_induction maxOver xs f <;> grind [larger]

theorem maxOver_attained {xs : List X} (f : X → K) (h : xs ≠ []) : ∃ x, maxOver xs f = f x := by
  fun_induction maxOver xs f <;> grind [larger]

variable [FiniteSet X] [FiniteSet Y]

instance : Nonempty X := ⟨FiniteSet.all.head FiniteSet.nonempty⟩

theorem sum_congr {f g : X → K} (h : ∀ x, f x = g x) : sum f = sum g := congrArg sum (funext h)
theorem sum_le {f g : X → K} (h : ∀ x, f x ≤ g x) : sum f ≤ sum g := sumOver_le fun x _ => h x
theorem sum_zero : (∑ _x : X, (0 : K)) = 0 := sumOver_zero fun _ _ => rfl
theorem sum_nonneg {f : X → K} (h : ∀ x, 0 ≤ f x) : 0 ≤ sum f := sum_zero (K := K) (X := X) ▸ sum_le h

theorem sum_add (f g : X → K) : (∑ x : X, (f x + g x)) = sum f + sum g := by
  unfold sum; induction (FiniteSet.all : List X) <;> simp <;> grind

theorem sum_mul (c : K) (f : X → K) : (∑ x : X, c * f x) = c * sum f := by
  unfold sum; induction (FiniteSet.all : List X) <;> simp <;> grind

theorem sum_sub (f g : X → K) : (∑ x : X, (f x - g x)) = sum f - sum g := by
  unfold sum; induction (FiniteSet.all : List X) <;> simp <;> grind

theorem sum_swap (f : X → Y → K) : (∑ x : X, ∑ y : Y, f x y) = ∑ y : Y, ∑ x : X, f x y := by
  show sumOver _ _ = sum fun y => sumOver _ _
  induction (FiniteSet.all : List X) <;> simp [sum_zero, sum_add, *]

/-- A sum whose terms vanish but at one point. -/
theorem sum_single {f : X → K} (a : X) (h : ∀ x, x ≠ a → f x = 0) : sum f = f a := by
  have inside := FiniteSet.complete a
  have distinct := FiniteSet.distinct (X := X)
  unfold sum
  generalize (FiniteSet.all : List X) = xs at *
  induction xs with
  | nil => simp at inside
  | cons x xs ih =>
    by_cases same : x = a
    · have : sumOver xs f = 0 := sumOver_zero (by grind)
      simp; grind
    · simp; grind

theorem le_sum {f : X → K} (h : ∀ x, 0 ≤ f x) (a : X) : f a ≤ sum f := by
  classical
  have := sum_single (f := fun x => if x = a then f x else 0) a (by grind)
  have := sum_le (f := fun x => if x = a then f x else 0) (g := f) (by grind)
  grind

theorem le_maximum (f : X → K) (x : X) : f x ≤ maximum f := le_maxOver f (FiniteSet.complete x)
theorem maximum_attained (f : X → K) : ∃ x, maximum f = f x := maxOver_attained f FiniteSet.nonempty

end Exactrl
