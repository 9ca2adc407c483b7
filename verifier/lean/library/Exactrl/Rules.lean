import Exactrl.Bellman
/-! The lemmas behind a certificate's rules of proof, and behind each step of the normal form. -/
namespace Exactrl
open Lean.Grind Classical
attribute [local instance] Semiring.natCast Ring.intCast
variable {K X Y : Type} [OrderedField K] {x y a b c s t n : K} {p q p' q' : Prop} {xs : List X}

/-! ## Whole numbers -/
theorem Natural.numeral (n : Nat) : Natural (OfNat.ofNat n : K) := ⟨n, (Semiring.natCast_eq_ofNat n).symm⟩
theorem Natural.add : Natural x → Natural y → Natural (x + y)
  | ⟨m, h⟩, ⟨n, k⟩ => ⟨m + n, by rw [h, k, Semiring.natCast_add]⟩
theorem Natural.mul : Natural x → Natural y → Natural (x * y)
  | ⟨m, h⟩, ⟨n, k⟩ => ⟨m * n, by rw [h, k, Semiring.natCast_mul]⟩
theorem Natural.whole : Natural x → Whole x | ⟨n, h⟩ => ⟨n, by rw [h, Ring.intCast_natCast]⟩
theorem Whole.add : Whole x → Whole y → Whole (x + y) | ⟨m, h⟩, ⟨n, k⟩ => ⟨m + n, by rw [h, k, Ring.intCast_add]⟩
theorem Whole.mul : Whole x → Whole y → Whole (x * y) | ⟨m, h⟩, ⟨n, k⟩ => ⟨m * n, by rw [h, k, Ring.intCast_mul]⟩
theorem Whole.neg : Whole x → Whole (-x) | ⟨n, h⟩ => ⟨-n, by rw [h, Ring.intCast_neg]⟩

private theorem cast_le {m n : Int} : (m : K) ≤ n ↔ m ≤ n := by
  refine ⟨OrderedRing.le_of_intCast_le_intCast m n, fun h => ?_⟩
  have := OrderedRing.nonneg_intCast_of_nonneg (R := K) (n - m) (by omega)
  rw [Ring.intCast_sub] at this; grind
private theorem cast_lt {m n : Int} : (m : K) < n ↔ m < n := by
  rw [← Int.not_le, ← cast_le (K := K)]; exact ⟨Preorder.not_ge_of_lt, LinearOrder.lt_of_not_le⟩
private theorem cast_succ (n : Int) : (n : K) + 1 = (n + 1 : Int) := by rw [Ring.intCast_add, Ring.intCast_one]

private theorem floor_eq {n : Int} (low : n ≤ x) (high : x < n + 1) : floor x = n := by
  have spec := solution_spec (condition := fun n : Int => n ≤ x ∧ x < n + 1) ⟨n, low, high⟩
  unfold floor
  generalize solution (X := Int) _ = m at spec
  rw [cast_succ] at high spec
  have := cast_lt.mp (Preorder.lt_of_le_of_lt low spec.2)
  have := cast_lt.mp (Preorder.lt_of_le_of_lt spec.1 high)
  rw [show m = n by omega]

private theorem floor_exists (d : Natural (c - 1)) (h : Whole (x * c)) : ∃ n : Int, n ≤ x ∧ x < n + 1 := by
  obtain ⟨k, hk⟩ := d; obtain ⟨m, hm⟩ := h
  have hc : c = ((k + 1 : Int) : K) := by rw [← cast_succ, Ring.intCast_natCast, ← hk]; grind
  have positive : 0 < c := hc ▸ OrderedRing.pos_intCast_of_pos _ (by omega)
  refine ⟨m / (k + 1), (Field.IsOrdered.mul_le_mul_iff_of_pos_right positive).mp ?_,
    (Field.IsOrdered.mul_lt_mul_iff_of_pos_right positive).mp ?_⟩
  · rw [hm, hc, ← Ring.intCast_mul]; exact cast_le.mpr (Int.ediv_mul_le _ (by omega))
  · rw [hm, hc, cast_succ, ← Ring.intCast_mul]; exact cast_lt.mpr (Int.lt_ediv_add_one_mul_self _ (by omega))

theorem floor_whole (x : K) : Whole (floor x) := ⟨_, rfl⟩
theorem floor_small (low : 0 ≤ x) (high : 0 < 1 - x) : floor x = 0 := by
  rw [floor_eq (n := 0), Ring.intCast_zero] <;> rw [Ring.intCast_zero] <;> grind
theorem floor_shift (a c : K) (h : Whole a) (d : Natural (c - 1)) (k : Whole (x * c)) :
    floor x = a + floor (x - a) := by
  obtain ⟨n, low, high⟩ := floor_exists d k
  obtain ⟨m, rfl⟩ := h
  rw [floor_eq low high, floor_eq (n := n - m)] <;> rw [Ring.intCast_sub] <;>
    generalize (n : K) = n at * <;> generalize (m : K) = m <;> grind
theorem floor_natural (c : K) (d : Natural (c - 1)) (k : Natural (x * c)) : Natural (floor x) := by
  obtain ⟨n, low, high⟩ := floor_exists d k.whole
  have sign {y : K} : Natural y → 0 ≤ y := fun ⟨_, h⟩ => h ▸ OrderedRing.natCast_nonneg
  have : 0 ≤ x := by have := sign d; have := OrderedRing.mul_nonneg_iff.mp (sign k); clear sign low high; grind
  have : (0 : Int) < n + 1 := (cast_lt (K := K)).mp
    (by rw [Ring.intCast_zero, ← cast_succ]; exact Preorder.lt_of_le_of_lt this high)
  exact ⟨n.toNat, by rw [floor_eq low high, ← Ring.intCast_natCast, Int.toNat_of_nonneg (by omega)]⟩

private theorem recur_at (done : X) (more : K → X → X) (i : Int) :
    recur done more i = Nat.rec done (fun i => more i) i.toNat := by
  have same := solution_spec (condition := fun j : Int => (i : K) = j) ⟨i, rfl⟩
  unfold recur
  generalize solution (X := Int) _ = j at same
  have both {m n : Int} (h : (m : K) = n) : m ≤ n := (cast_le (K := K)).mp (by rw [h]; exact le_refl _)
  rw [Int.le_antisymm (both same) (both same.symm)]

theorem recur_done {done : X} {more : K → X → X} (h : Natural (-n)) : recur done more n = done := by
  obtain ⟨k, hk⟩ := h
  rw [show n = ((-k : Int) : K) by rw [Ring.intCast_neg, Ring.intCast_natCast, ← hk]; grind, recur_at]
  simp only [Int.toNat_neg_natCast]; rfl
theorem recur_more {done : X} {more : K → X → X} (h : Natural (n - 1)) :
    recur done more n = more (n - 1) (recur done more (n - 1)) := by
  obtain ⟨k, hk⟩ := h
  rw [hk, show n = ((k + 1 : Int) : K) by rw [← cast_succ, Ring.intCast_natCast, ← hk]; grind, recur_at]
  conv => rhs; arg 2; rw [← Ring.intCast_natCast, recur_at]
  rfl

theorem natural_induction {P : K → Prop} (base : P 0) (step : ∀ n, Natural n → P n → P (n + 1)) :
    ∀ n, Natural n → P n := by
  rintro _ ⟨n, rfl⟩
  induction n with
  | zero => rwa [Semiring.natCast_zero]
  | succ n ih => rw [Semiring.natCast_succ]; exact step _ ⟨n, rfl⟩ ih
theorem whole_induction {P : K → Prop} (base : ∀ n, Natural n → P (0 - n))
    (step : ∀ n, Natural n → P n → P (n + 1)) : ∀ n, Whole n → P n := by
  rintro _ ⟨n, rfl⟩
  obtain ⟨k, rfl | rfl⟩ := Int.eq_nat_or_neg n
  · rw [Ring.intCast_natCast]
    exact natural_induction ((by grind : (0 : K) - 0 = 0) ▸ base 0 (.numeral 0)) step _ ⟨k, rfl⟩
  · rw [Ring.intCast_neg, Ring.intCast_natCast]
    exact (by grind : ∀ x : K, 0 - x = -x) _ ▸ base k ⟨k, rfl⟩

/-! ## The facts of arithmetic that every certificate may use -/
theorem fact_square (x : K) : x * x ≥ 0 := by have := OrderedRing.sq_nonneg (a := x); grind
theorem fact_quotient (x : K) (h : x ≠ 0) : x * (1 / x) = 1 := by grind
theorem fact_natural (x : K) : Natural x → x ≥ 0 := fun ⟨_, h⟩ => h ▸ OrderedRing.natCast_nonneg
theorem fact_whole (x : K) : Whole x → x > 0 → x ≥ 1 := by
  rintro ⟨n, rfl⟩ h
  rw [← Ring.intCast_zero] at h; rw [← Ring.intCast_one]; exact cast_le.mpr (cast_lt.mp h)
theorem fact_if_equal (x y : X) (h : x = y) : (if x = y then 1 else 0 : K) = 1 := if_pos h
theorem fact_if_unequal (x y : X) (h : x ≠ y) : (if x = y then 1 else 0 : K) = 0 := if_neg h
theorem fact_if_at_least (x y : K) (h : x ≥ y) : (if x ≥ y then 1 else 0 : K) = 1 := if_pos h
theorem fact_if_below (x y : K) (h : x < y) : (if x ≥ y then 1 else 0 : K) = 0 := if_neg (by grind)

/-! ## Conditions -/
noncomputable def indicator (p : Prop) : K := if p then 1 else 0
local notation "⟦" p "⟧" => (indicator p : K)

theorem indicator_squared (p : Prop) : ⟦p⟧ * ⟦p⟧ = ⟦p⟧ := by grind [indicator]
theorem indicator_natural (p : Prop) : Natural ⟦p⟧ := by unfold indicator; split <;> exact .numeral _
theorem test_holds (h : p) : ⟦p⟧ = 1 := if_pos h
theorem test_fails (h : ¬p) : ⟦p⟧ = 0 := if_neg h
theorem test_true : ⟦True⟧ = 1 := if_pos trivial
theorem test_false : ⟦False⟧ = 0 := if_neg id
theorem test_not : ⟦¬p⟧ = 1 - ⟦p⟧ := by grind [indicator]
theorem test_and : ⟦p ∧ q⟧ = ⟦p⟧ * ⟦q⟧ := by grind [indicator]
theorem test_or : ⟦p ∨ q⟧ = 1 - (1 - ⟦p⟧) * (1 - ⟦q⟧) := by grind [indicator]
theorem test_implies : ⟦p → q⟧ = 1 - ⟦p⟧ * (1 - ⟦q⟧) := by grind [indicator]
theorem test_lt : ⟦x < y⟧ = 1 - ⟦y ≤ x⟧ := by grind [indicator]
theorem test_le (h : y - x = a) : ⟦x ≤ y⟧ = ⟦0 ≤ a⟧ := by grind [indicator]
theorem test_eq (h : x - y = a) : ⟦x = y⟧ = ⟦a = 0⟧ := by grind [indicator]
theorem test_symm (x y : X) : ⟦x = y⟧ = ⟦y = x⟧ := by grind [indicator]
theorem not_nonneg (h : 0 < -x) : ¬0 ≤ x := by grind
theorem not_zero (h : 0 < x * x) : ¬x = 0 := fun zero => by rw [zero, Semiring.mul_zero] at h; grind

/-- A choice that is not yet decided, with its condition as a number. -/
noncomputable def select (weight : K) (yes no : X) : X := if weight = 1 then yes else no
theorem ite_select [Decidable p] (yes no : X) : (if p then yes else no) = select ⟦p⟧ yes no := by
  grind [indicator, select]
theorem select_yes (yes no : X) (h : c = 1) : select c yes no = yes := if_pos h
theorem select_no (yes no : X) (h : c = 0) : select c yes no = no := by grind [select]
theorem guard_holds [Decidable p] (yes no : X) (h : ⟦p⟧ = 1) : (if _ : p then yes else no) = yes := by
  grind [indicator]
theorem guard_fails [Decidable p] (yes no : X) (h : ⟦p⟧ = 0) : (if _ : p then yes else no) = no := by
  grind [indicator]
theorem select_number : select ⟦p⟧ x y = ⟦p⟧ * x + (1 - ⟦p⟧) * y := by grind [indicator, select]
theorem mean_ite [Decidable p] (yes no : Row K X) (f : X → K) :
    (if p then yes else no).mean f = if p then yes.mean f else no.mean f := by grind

/-! ## The normal form -/
omit [OrderedField K] in
theorem congr_two (f : K → K → K) (x a y b : K) (h : x = a) (k : y = b) : f x y = f a b := h ▸ k ▸ rfl
theorem transport (P : X → Prop) (x y : X) (h : x = y) (k : P y) : P x := h ▸ k
theorem inv_const (c : K) (h : x * c = 1) : x⁻¹ = c := by grind
theorem fraction_pos (n d : Nat) (h : (Nat.blt 0 n && Nat.blt 0 d) = true) :
    (0 : K) < OfNat.ofNat n / OfNat.ofNat d := by
  simp only [Bool.and_eq_true, Nat.blt_eq] at h
  rw [← Semiring.natCast_eq_ofNat n, ← Semiring.natCast_eq_ofNat d, Field.div_eq_mul_inv]
  exact mul_pos (OrderedRing.pos_natCast_of_pos n h.1)
    (Field.IsOrdered.inv_pos_iff.mpr (OrderedRing.pos_natCast_of_pos d h.2))
theorem mean_congr (row : Row K X) (f g : X → K) (h : ∀ x, f x = g x) : row.mean f = row.mean g := by rw [funext h]
theorem nothing_times (x y : K) (h : x = 0) : x * y = 0 := by grind
theorem Linear.step (L : (X → K) → K) (h : Linear L) (c : K) (f g : X → K) (a b : K) (first : L f = a)
    (rest : L g = b) : L (fun x => c * f x + g x) = c * a + b := by rw [h.add, first, rest]
theorem sum_point (f : X → K) (t : X) (set : IsSet xs) (inside : t ∈ xs) (h : ∀ x, f x = ⟦x = t⟧ * f x) :
    sumOver xs f = f t :=
  sum_single set.1 inside fun x other => by rw [h, test_fails other]; grind

theorem le_greatest {xs : List K} (h : x ∈ xs) : greatest xs ≥ x := le_maxOver (fun x => x) h
theorem greatest_mem (xs : List K) (h : xs ≠ []) : greatest xs ∈ xs := by
  obtain ⟨x, inside, top⟩ := maxOver_attained (fun x : K => x) h
  rwa [greatest, top]
theorem greatest_same (xs ys : List K) (some : xs ≠ []) (h : ∀ x ∈ xs, x ∈ ys) (k : ∀ y ∈ ys, y ∈ xs) :
    greatest xs = greatest ys :=
  have inside := h _ (greatest_mem xs some)
  le_antisymm (le_greatest (k _ (greatest_mem ys (List.ne_nil_of_mem inside)))) (le_greatest inside)
theorem greatest_is (xs : List K) (x : K) (inside : x ∈ xs) (h : ∀ y ∈ xs, 0 ≤ x - y) : greatest xs = x := by
  have := le_greatest inside; have := h _ (greatest_mem xs (List.ne_nil_of_mem inside)); clear h; grind
theorem all_nil (P : X → Prop) : ∀ x ∈ [], P x := by simp
theorem all_cons (P : X → Prop) (x : X) (xs : List X) (h : P x) (k : ∀ x ∈ xs, P x) : ∀ y ∈ x :: xs, P y := by
  simpa using ⟨h, k⟩

/-- From now on, the normal form reads the left side of `p` as its right. -/
structure Rewrite (p : Prop) : Prop where
  holds : p
/-- An equation of tuples that the goal may follow from. -/
structure Link (p : Prop) : Prop where
  holds : p
def SameMeans (a b : Row K X) : Prop := ∀ f, a.mean f = b.mean f

/-! ## The order of two sums -/
theorem sum_under {f g : X → K} (h : ∀ x, f x = g x) : sumOver xs f = sumOver xs g := sum_congr fun x _ => h x
theorem mean_under {row : Row K X} {f g : X → K} (h : ∀ x, f x = g x) : row.mean f = row.mean g := mean_congr _ _ _ h
private theorem Linear.swap {L : (X → K) → K} (h : Linear L) (row : Row K Y) (f : X → Y → K) :
    L (fun x => row.mean (f x)) = row.mean fun y => L (f · y) := by
  induction row with
  | nil => exact h.zero
  | cons y rest ih => exact (h.add ..).trans (congrArg _ ih)
theorem swap_mean_mean (a : Row K X) (b : Row K Y) (f : X → Y → K) :
    (𝔼 x ← a, 𝔼 y ← b, f x y) = 𝔼 y ← b, 𝔼 x ← a, f x y := (Linear.mean a).swap b f
theorem swap_sum_mean (xs : List X) (b : Row K Y) (f : X → Y → K) :
    (∑ x ∈ xs, 𝔼 y ← b, f x y) = 𝔼 y ← b, ∑ x ∈ xs, f x y := (Linear.sum xs).swap b f
theorem swap_mean_sum (a : Row K X) (ys : List Y) (f : X → Y → K) :
    (𝔼 x ← a, ∑ y ∈ ys, f x y) = ∑ y ∈ ys, 𝔼 x ← a, f x y := (swap_sum_mean ys a fun y x => f x y).symm
theorem swap_sum_sum (xs : List X) (ys : List Y) (f : X → Y → K) :
    (∑ x ∈ xs, ∑ y ∈ ys, f x y) = ∑ y ∈ ys, ∑ x ∈ xs, f x y := by
  simpa only [mean_flatMap, mean_just] using swap_sum_mean xs (ys.flatMap just) f

/-! ## Sums of facts -/
theorem gap_le (h : x ≤ y) : 0 ≤ y - x := by grind
theorem gap_lt (h : x < y) : 0 < y - x := by grind
theorem gap_eq (h : x = y) : x - y = 0 := by grind
theorem nonneg_of_pos (h : 0 < x) : 0 ≤ x := by grind
theorem nonneg_of_zero (h : x = 0) : 0 ≤ x := by grind
theorem one_pos : (0 : K) < 1 := by grind
theorem add_nonneg (h : 0 ≤ x) (k : 0 ≤ y) : 0 ≤ x + y := by grind
theorem add_pos (h : 0 < x) (k : 0 ≤ y) : 0 < x + y := by grind
theorem add_zeros (h : x = 0) (k : y = 0) : x + y = 0 := by grind
theorem times_zero (c : K) (h : x = 0) : c * x = 0 := by grind
theorem zero_times (h : x = 0) (_ : 0 ≤ y) : x * y = 0 := by grind
theorem le_of_sum (scale : 0 < s) (total : 0 ≤ t) (h : (y - x) * s = t) : x ≤ y := by
  have := OrderedRing.mul_nonneg_iff.mp (h ▸ total); clear h; grind
theorem lt_of_sum (scale : 0 < s) (total : 0 < t) (h : (y - x) * s = t) : x < y := by
  have := OrderedRing.mul_pos_iff.mp (h ▸ total); clear h; grind
theorem eq_of_sum (scale : 0 < s) (total : t = 0) (h : (x - y) * s = t) : x = y := by
  have := Field.of_mul_eq_zero (h.trans total); clear h; grind
theorem false_of_sum (total : 0 < t) (h : 0 = t) : False := by grind

/-! ## Logic -/
def OneOf (x : X) : List X → Prop
  | [] => False
  | [a] => x = a
  | a :: rest => x = a ∨ OneOf x rest
theorem one_of {x : X} (h : x ∈ xs) : OneOf x xs := by fun_induction OneOf x xs <;> grind
theorem apart (h : x ≠ y) : x > y ∨ x < y := by grind
theorem IsSet.nonempty (h : IsSet xs) : xs ≠ [] := h.2
theorem IsSet.member (h : IsSet xs) : ∃ x, x ∈ xs := List.exists_mem_of_ne_nil xs h.2
theorem below_max {f : X → K} {x : X} (inside : x ∈ xs) (h : f x ≥ c) : maxOver xs f ≥ c :=
  le_trans h (le_maxOver f inside)
theorem attained {f : X → K} {P : X → Prop} (some : xs ≠ []) (h : c = maxOver xs f) (k : ∀ x, c = f x → P x) :
    ∃ x, x ∈ xs ∧ P x :=
  have ⟨x, inside, top⟩ := maxOver_attained f some; ⟨x, inside, k x (h.trans top)⟩

/-- A member of the domain `D`, which meets `P` if any does. -/
noncomputable def pick [Nonempty X] (D P : X → Prop) : X := solution fun x => D x ∧ ((∃ y, D y ∧ P y) → P x)
private theorem pick_spec [Nonempty X] {D P : X → Prop} (some : ∃ x, D x) :
    D (pick D P) ∧ ((∃ y, D y ∧ P y) → P (pick D P)) :=
  solution_spec (condition := fun x => D x ∧ ((∃ y, D y ∧ P y) → P x)) (by grind)
theorem pick_inside [Nonempty X] (D P : X → Prop) (some : ∃ x, D x) : D (pick D P) := (pick_spec some).1
theorem pick_meets [Nonempty X] (D P : X → Prop) (h : ∃ y, D y ∧ P y) : P (pick D P) :=
  (pick_spec (h.imp fun _ => And.left)).2 h

/-- One of the two holds. -/
structure Opposite (p q : Prop) : Prop where
  cases : p ∨ q
theorem Opposite.le : Opposite (x ≤ y) (y < x) := ⟨by grind⟩
theorem Opposite.lt : Opposite (x < y) (y ≤ x) := ⟨by grind⟩
theorem Opposite.eq {x y : X} : Opposite (x = y) (x ≠ y) := ⟨Classical.em _⟩
theorem Opposite.ne {x y : X} : Opposite (x ≠ y) (x = y) := ⟨(Classical.em _).symm⟩
theorem Opposite.true : Opposite True False := ⟨.inl trivial⟩
theorem Opposite.false : Opposite False True := ⟨.inr trivial⟩
theorem Opposite.and (h : Opposite p p') (k : Opposite q q') : Opposite (p ∧ q) (p' ∨ q') := ⟨by grind [cases Opposite]⟩
theorem Opposite.or (h : Opposite p p') (k : Opposite q q') : Opposite (p ∨ q) (p' ∧ q') := ⟨by grind [cases Opposite]⟩
theorem Opposite.implies (k : Opposite q q') : Opposite (p → q) (p ∧ q') := ⟨by grind [cases Opposite]⟩
theorem Opposite.inside (k : Opposite q q') : Opposite (p ∧ q) (p → q') := ⟨by grind [cases Opposite]⟩
theorem Opposite.all {P Q : X → Prop} (h : ∀ x, Opposite (P x) (Q x)) : Opposite (∀ x, P x) (∃ x, Q x) :=
  ⟨by have := fun x => (h x).cases; grind⟩
theorem Opposite.some {P Q : X → Prop} (h : ∀ x, Opposite (P x) (Q x)) : Opposite (∃ x, P x) (∀ x, Q x) :=
  ⟨by have := fun x => (h x).cases; grind⟩
theorem Opposite.contradict (h : Opposite p q) (k : q → False) : p := h.cases.resolve_right k

/-- Shows that a formula is the opposite of another, whose negations have been moved inward. -/
macro "opposite" : tactic => `(tactic| repeat' with_reducible first
  | exact Opposite.le | exact Opposite.lt | exact Opposite.eq | exact Opposite.ne | exact Opposite.true
  | exact Opposite.false | apply Opposite.and | apply Opposite.or | apply Opposite.implies | apply Opposite.inside
  | refine Opposite.all fun _ => ?_ | refine Opposite.some fun _ => ?_)

/-! ## Machines -/
section
variable {S F A O R : Type} [DecidableEq O] [DecidableEq R] (μ : Environment K S F A O R)

theorem geometric_done (h : Natural (-n)) : geometric c n = [] := recur_done h
theorem geometric_more (h : Natural (n - 1)) : geometric c n = (1, c) :: geometric c (n - 1) := recur_more h
theorem schedule_done {now later : K → K} (h : Natural (-n)) : schedule now later n t = [] := congrFun (recur_done h) t
theorem schedule_more {now later : K → K} (h : Natural (n - 1)) :
    schedule now later n t = (now t, later t) :: schedule now later (n - 1) (t + 1) := congrFun (recur_more h) t

theorem joint_step (h : List (A × O × R)) (a : A) (o : O) (r : R) (f : F × S → K) :
    (joint μ (h ++ [(a, o, r)])).mean f = 𝔼 first s ← joint μ h, 𝔼 o' _paid r' s' ← μ.step s a,
      (if o' = o ∧ r' = r then 1 else 0) * f (first, s') := by
  simp only [joint, List.foldl_append, List.foldl_cons, List.foldl_nil]
  rw [advance, mean_andThen]
  congr; funext x
  induction μ.step x.2 a with
  | nil => rfl
  | cons y rest ih =>
    by_cases same : y.2.1 = o ∧ y.2.2.2.1 = r <;> simp [Row.mean, exactly, same] at ih ⊢ <;> grind

theorem optimal_step (percepts : Row K (O × R)) (γ : List (K × K)) (first : Option A) (h : List (A × O × R)) :
    optimal μ percepts ((c, b) :: γ) first (joint μ h) =
      let Q a := (𝔼 _first s ← joint μ h, 𝔼 _o paid _r _s ← μ.step s a, c * paid)
        + 𝔼 o r ← percepts, b * optimal μ percepts γ none (joint μ (h ++ [(a, o, r)]))
      first.elim (⨆ a ∈ μ.actions, Q a) Q := by
  have longer a o r : joint μ (h ++ [(a, o, r)]) = advance μ (joint μ h) a (exactly o r) := by simp [joint]
  simp only [optimal, longer]
  split
  next empty =>
    have nothing : optimal μ percepts γ none [] = 0 := by cases γ <;> simp [optimal]
    have zero (xs : List A) : (⨆ _a ∈ xs, (0 : K)) = 0 := by
      cases xs with
      | nil => rfl
      | cons x xs => exact have ⟨_, _, h⟩ := maxOver_attained (fun _ => (0 : K)) (List.cons_ne_nil x xs); h
    cases first <;> simp [List.isEmpty_iff.mp empty, advance, Row.andThen, nothing, mean_nil, Semiring.mul_zero,
      (Linear.mean percepts).zero, Semiring.add_zero, zero]
  next => rfl
end

end Exactrl
