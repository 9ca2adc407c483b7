import Exactrl.Definitions
/-! Order, sums, maxima and means. -/
namespace Exactrl
open Lean.Grind
variable {K X Y : Type} [OrderedField K] {xs : List X} {f g : X → K}

theorem le_refl (x : K) : x ≤ x := by grind
theorem le_trans {x y z : K} (h : x ≤ y) (k : y ≤ z) : x ≤ z := by grind
theorem le_antisymm {x y : K} (h : x ≥ y) (k : x ≤ y) : x = y := by grind
theorem mul_nonneg {x y : K} (h : 0 ≤ x) (k : 0 ≤ y) : 0 ≤ x * y := OrderedRing.mul_nonneg h k
theorem mul_pos {x y : K} (h : 0 < x) (k : 0 < y) : 0 < x * y := OrderedRing.mul_pos h k
theorem mul_le_mul {c x y : K} (h : 0 ≤ c) (k : x ≤ y) : c * x ≤ c * y := OrderedRing.mul_le_mul_of_nonneg_left k h

@[simp] theorem sum_nil (f : X → K) : sumOver [] f = 0 := rfl
@[simp] theorem sum_cons (x : X) (xs : List X) (f : X → K) : sumOver (x :: xs) f = f x + sumOver xs f := rfl

theorem sum_le (h : ∀ x ∈ xs, f x ≤ g x) : sumOver xs f ≤ sumOver xs g := by
  induction xs <;> simp at * <;> grind
theorem sum_congr (h : ∀ x ∈ xs, f x = g x) : sumOver xs f = sumOver xs g := by
  induction xs <;> simp at * <;> grind
theorem sum_zero (xs : List X) (h : ∀ x ∈ xs, f x = 0) : sumOver xs f = 0 := by
  induction xs <;> simp at * <;> grind
theorem sum_nonneg (xs : List X) (h : ∀ x ∈ xs, 0 ≤ f x) : 0 ≤ sumOver xs f := by
  induction xs <;> simp at * <;> grind
theorem sum_linear (xs : List X) (c : K) (f g : X → K) :
    (∑ x ∈ xs, (c * f x + g x)) = c * sumOver xs f + sumOver xs g := by
  induction xs <;> simp <;> grind

theorem le_sum (h : ∀ x ∈ xs, 0 ≤ f x) {a : X} (inside : a ∈ xs) : f a ≤ sumOver xs f := by
  induction xs with
  | nil => simp at inside
  | cons x xs ih => have := sum_nonneg (f := f) xs (by grind); simp; grind

theorem sum_pos (xs : List X) (some : xs ≠ []) (h : ∀ x ∈ xs, 0 < f x) : 0 < sumOver xs f := by
  have := le_sum (f := f) (by grind) (List.head_mem some)
  have := h _ (List.head_mem some)
  grind

/-- A sum whose terms vanish but at one point. -/
theorem sum_single {a : X} (distinct : xs.Nodup) (inside : a ∈ xs) (h : ∀ x, x ≠ a → f x = 0) :
    sumOver xs f = f a := by
  induction xs with
  | nil => simp at inside
  | cons x xs ih =>
    by_cases same : x = a
    · have : sumOver xs f = 0 := sum_zero _ (by grind)
      simp; grind
    · simp; grind

theorem le_maxOver (f : X → K) {x : X} (h : x ∈ xs) : f x ≤ maxOver xs f := by
  fun_induction maxOver xs f <;> grind
theorem maxOver_attained (f : X → K) (h : xs ≠ []) : ∃ x ∈ xs, maxOver xs f = f x := by
  fun_induction maxOver xs f <;> grind
theorem max_congr (h : ∀ x ∈ xs, f x = g x) : maxOver xs f = maxOver xs g := by
  fun_induction maxOver xs f <;> grind [maxOver]
theorem max_listed (xs : List X) (f : X → K) : maxOver xs f = greatest (xs.map f) := by
  unfold greatest; fun_induction maxOver xs f <;> grind [maxOver, List.map_eq_nil_iff]

theorem mean_nil (f : X → K) : Row.mean [] f = 0 := rfl
theorem mean_just (x : X) (f : X → K) : (just x).mean f = f x := by simp [Row.mean, just]; grind
theorem mean_scale (c : K) (row : Row K X) (f : X → K) : (scale c row).mean f = c * row.mean f := by
  induction row <;> simp [Row.mean, scale] at * <;> grind
theorem mean_append (a b : Row K X) (f : X → K) : (a ++ b).mean f = a.mean f + b.mean f := by
  induction a <;> simp [Row.mean] at * <;> grind
theorem mean_flatMap (ys : List Y) (rows : Y → Row K X) (f : X → K) :
    Row.mean (ys.flatMap rows) f = ∑ y ∈ ys, (rows y).mean f := by
  induction ys <;> simp [mean_append, mean_nil, *]
theorem mean_andThen (row : Row K Y) (next : Y → Row K X) (f : X → K) :
    (row.andThen next).mean f = row.mean fun y => (next y).mean f := by
  simp only [Row.andThen, mean_flatMap, mean_scale]; rfl

/-- What sums and means have in common. -/
structure Linear (L : (X → K) → K) : Prop where
  zero : L (fun _ => 0) = 0
  add (c : K) (f g : X → K) : L (fun x => c * f x + g x) = c * L f + L g

theorem Linear.sum (xs : List X) : Linear (K := K) (sumOver xs) := ⟨sum_zero _ fun _ _ => rfl, sum_linear xs⟩
theorem Linear.mean (row : Row K X) : Linear row.mean := by
  constructor <;> intros <;> induction row <;> simp [Row.mean] at * <;> grind
theorem Linear.sub {L : (X → K) → K} (h : Linear L) (f g : X → K) : L (fun x => f x - g x) = L f - L g := by
  rw [show (fun x => f x - g x) = fun x => -1 * g x + f x by grind, h.add]; grind
theorem Linear.const {L : (X → K) → K} (h : Linear L) (c : K) : L (fun _ => c) = c * L fun _ => 1 := by
  have := h.add c (fun _ => 1) fun _ => 0
  rw [show c * 1 + 0 = c by grind, h.zero] at this; grind

end Exactrl
