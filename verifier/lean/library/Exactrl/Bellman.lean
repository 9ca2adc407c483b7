import Exactrl.Sums
/-! Bellman's equation on finitely many states has a solution, in every ordered field. There are no limits here, so a
policy's values are found by eliminating one state after another, and the optimal ones as those of a best policy. -/
namespace Exactrl
open Lean.Grind Classical
variable {K S A : Type} [OrderedField K] {γ : K} {states : List S}

/-- A weighted sum of next values, with no negative weight. -/
structure Weighted (L : (S → K) → K) : Prop extends Linear L where
  mono {u v : S → K} : (∀ s, u s ≤ v s) → L u ≤ L v

theorem Weighted.just (s : S) : Weighted fun v : S → K => v s := ⟨⟨rfl, fun _ _ _ => rfl⟩, fun h => h s⟩
theorem Weighted.scale {L : (S → K) → K} {c : K} (sign : 0 ≤ c) (h : Weighted L) : Weighted fun v => c * L v :=
  ⟨⟨by rw [h.zero]; grind, fun _ _ _ => by rw [h.add]; grind⟩, fun k => mul_le_mul sign (h.mono k)⟩
theorem Weighted.plus {L M : (S → K) → K} (h : Weighted L) (k : Weighted M) : Weighted fun v => L v + M v :=
  ⟨⟨by rw [h.zero, k.zero]; grind, fun _ _ _ => by rw [h.add, k.add]; grind⟩,
    fun le => by have := h.mono le; have := k.mono le; grind⟩
theorem Weighted.sum (xs : List A) {L : A → (S → K) → K} (h : ∀ a ∈ xs, Weighted (L a)) :
    Weighted fun v => ∑ a ∈ xs, L a v :=
  ⟨⟨sum_zero _ fun a inside => (h a inside).zero,
    fun c f g => (sum_congr fun a inside => (h a inside).add c f g).trans (sum_linear ..)⟩,
    fun le => sum_le fun a inside => (h a inside).mono le⟩

/-- What an action does in a state: a reward, and a semimeasure on next states. -/
structure Move (K S : Type) [OrderedField K] where
  reward : K
  next : (S → K) → K
  weighted : Weighted next
  mass : next (fun _ => 1) ≤ 1

def Move.worth (m : Move K S) (γ : K) (v : S → K) : K := m.reward + γ * m.next v

/-- `T` gives the worth of the best of finitely many moves. -/
def IsBackup (γ : K) (T : (S → K) → K) : Prop :=
  ∃ moves : List (Move K S), ∀ v, (∀ m ∈ moves, m.worth γ v ≤ T v) ∧ ∃ m ∈ moves, T v = m.worth γ v

theorem IsBackup.move {r : K} {L : (S → K) → K} (h : Weighted L) (mass : L (fun _ => 1) ≤ 1) :
    IsBackup γ fun v => r + γ * L v :=
  ⟨[⟨r, L, h, mass⟩], fun v => by simp [Move.worth]⟩

theorem IsBackup.best (xs : List A) (some : xs ≠ []) {T : A → (S → K) → K} (h : ∀ a ∈ xs, IsBackup γ (T a)) :
    IsBackup γ fun v => ⨆ a ∈ xs, T a v := by
  refine ⟨xs.attach.flatMap fun a => choose (h a.1 a.2), fun v => ⟨fun m inside => ?_, ?_⟩⟩
  · obtain ⟨a, _, inside⟩ := List.mem_flatMap.mp inside
    exact le_trans ((choose_spec (h a.1 a.2) v).1 m inside) (le_maxOver (T · v) a.2)
  · obtain ⟨a, inside, top⟩ := maxOver_attained (T · v) some
    obtain ⟨m, its, same⟩ := (choose_spec (h a inside) v).2
    exact ⟨m, List.mem_flatMap.mpr ⟨⟨a, inside⟩, List.mem_attach .., its⟩, top.trans same⟩

section
variable (low : 0 ≤ γ) (high : γ < 1) (π : S → Move K S)
include low high

/-- The maximum principle. -/
private theorem nonpositive {d : S → K} (below : ∀ s, d s ≤ 0 ∨ s ∈ states ∧ d s ≤ γ * (π s).next d) (s : S) :
    d s ≤ 0 := by
  refine byContradiction fun positive => ?_
  have inside : s ∈ states := by grind
  obtain ⟨top, _, attained⟩ := maxOver_attained d (List.ne_nil_of_mem inside)
  have high_top : 0 < d top := by have := le_maxOver d inside; clear below; grind
  have most t : d t ≤ d top := by have := @le_maxOver _ _ _ states d t; have := below t; clear below; grind
  have bound := (π top).weighted.mono most
  rw [(π top).weighted.const] at bound
  have := mul_le_mul low (le_trans bound (mul_le_mul (by clear below; grind) (π top).mass))
  have := mul_pos high_top (show 0 < 1 - γ by clear below; grind)
  have := below top
  clear below most; grind

/-- A policy has values. -/
private theorem eliminate (solved : List S) (given : S → K) :
    ∃ v : S → K, ∀ s, v s = if s ∈ solved then (π s).worth γ v else given s := by
  unfold Move.worth
  induction solved generalizing given with
  | nil => exact ⟨given, by simp⟩
  | cons x rest ih =>
    by_cases old : x ∈ rest
    · obtain ⟨v, hv⟩ := ih given
      exact ⟨v, fun s => by have := hv s; simp only [List.mem_cons]; split <;> grind⟩
    obtain ⟨u, hu⟩ := ih fun s => if s = x then 0 else given s
    obtain ⟨v, hv⟩ := ih fun s => if s = x then 1 else given s
    have hux := hu x; have hvx := hv x
    simp only [old, if_true, if_false] at hux hvx
    have slope : γ * ((π x).next v - (π x).next u) ≠ 1 := fun one => by
      have := nonpositive low high π (states := x :: rest) (d := fun s => v s - u s) (fun s => by
        have hus := hu s; have hvs := hv s
        rw [(π s).weighted.sub]
        clear hu hv ih
        by_cases s ∈ rest <;> by_cases s = x <;> grind) x
      clear hu hv ih; grind
    obtain ⟨c, hc⟩ : ∃ c : K, c = (π x).reward + γ * (π x).next u + c * (γ * ((π x).next v - (π x).next u)) :=
      ⟨((π x).reward + γ * (π x).next u) / (1 - γ * ((π x).next v - (π x).next u)), by clear hu hv ih; grind⟩
    refine ⟨fun s => c * (v s - u s) + u s, fun s => ?_⟩
    have hus := hu s; have hvs := hv s
    simp only [(π s).weighted.add, (π s).weighted.sub, List.mem_cons]
    clear hu hv ih
    by_cases s ∈ rest <;> by_cases s = x <;> grind
end

private theorem best_policy (worth : (S → A) → K) (options : S → List A) (some : ∀ s, options s ≠ [])
    (free : List S) (base : S → A) (fits : ∀ s, base s ∈ options s) :
    ∃ best : S → A, (∀ s, best s ∈ options s) ∧
      ∀ π : S → A, (∀ s, π s ∈ options s) → (∀ s, s ∉ free → π s = base s) → worth π ≤ worth best := by
  induction free generalizing base with
  | nil => exact ⟨base, fits, fun π _ h => by rw [show π = base from funext fun s => h s (by simp)]; exact le_refl _⟩
  | cons x rest ih =>
    have each (a : {a // a ∈ options x}) := ih (fun s => if s = x then a else base s) (by grind)
    obtain ⟨a, _, top⟩ := maxOver_attained (xs := (options x).attach) (fun a => worth (choose (each a))) (by simp [some])
    refine ⟨choose (each a), (choose_spec (each a)).1, fun π its h => ?_⟩
    refine le_trans ((choose_spec (each ⟨π x, its x⟩)).2 π its (by grind)) ?_
    exact top ▸ le_maxOver (fun a => worth (choose (each a))) (List.mem_attach ..)

/-- Bellman's equation has a solution, for a policy and for the optimum. -/
theorem bellman (low : 0 ≤ γ) (high : γ < 1) (states : List S) (T : S → (S → K) → K)
    (h : ∀ s ∈ states, IsBackup γ (T s)) : ∃ v : S → K, ∀ s ∈ states, v s = T s v := by
  by_cases empty : states = []
  · exact ⟨fun _ => 0, by simp [empty]⟩
  let inner s := if s ∈ states then s else states.head empty
  obtain ⟨moves, spec⟩ := axiomOfChoice fun s => h (inner s) (by grind [List.head_mem])
  obtain ⟨V, hV⟩ := axiomOfChoice fun π => eliminate low high π states fun _ => 0
  obtain ⟨base, fits⟩ := axiomOfChoice fun s => (spec s fun _ => 0).2
  obtain ⟨π, its, best⟩ := best_policy (fun π => sumOver states (V π)) moves
    (fun s => List.ne_nil_of_mem (fits s).1) states base fun s => (fits s).1
  obtain ⟨greedy, top⟩ := axiomOfChoice fun s => (spec s (V π)).2
  obtain ⟨ρ, hρ⟩ : ∃ ρ : S → Move K S, ∀ s, ρ s = if s ∈ states then greedy s else base s := ⟨_, fun _ => rfl⟩
  have better := nonpositive low high ρ (states := states) (d := fun s => V π s - V ρ s) fun s => by
    have := (spec s (V π)).1 _ (its s); have := hV π s; have := hV ρ s; have := (top s).2; have := hρ s
    rw [(ρ s).weighted.sub]
    clear hV top best spec hρ h fits; grind [Move.worth]
  have same : V ρ = V π := funext fun s => by
    have gain := @le_sum _ _ _ states (fun s => V ρ s - V π s) (fun s _ => by have := better s; clear hV top spec; grind) s
    rw [(Linear.sum states).sub] at gain
    have := best ρ (fun s => by rw [hρ]; split; exact (top s).1; exact (fits s).1) (fun s out => by simp [hρ, out])
    have := better s; have := hV π s; have := hV ρ s
    clear hV top best spec hρ h fits; grind
  refine ⟨V π, fun s inside => ?_⟩
  have := (top s).2
  simp only [inner, inside, if_true] at this
  rw [this, ← same]
  simpa [inside, hρ] using hV ρ s

theorem solution_spec {X : Type} [Nonempty X] {condition : X → Prop} (h : ∃ x, condition x) :
    condition (solution condition) := epsilon_spec h

/-- The states of an equation with two variables. -/
def pairs (xs : List S) (ys : List A) : List (S × A) := xs.flatMap fun x => ys.map (x, ·)
theorem mem_pairs {xs : List S} {ys : List A} {p : S × A} : p ∈ pairs xs ys ↔ p.1 ∈ xs ∧ p.2 ∈ ys := by
  cases p; simp [pairs]
theorem in_pairs {xs : List S} {ys : List A} {x : S} {y : A} (h : x ∈ xs) (k : y ∈ ys) : (x, y) ∈ pairs xs ys :=
  mem_pairs.mpr ⟨h, k⟩

/-- The states of two equations. -/
def beside (xs : List S) (ys : List A) : List (S ⊕ A) := xs.map .inl ++ ys.map .inr
theorem in_left {xs : List S} {ys : List A} {x : S} (h : x ∈ xs) : .inl x ∈ beside xs ys := by simpa [beside]
theorem in_right {xs : List S} {ys : List A} {y : A} (h : y ∈ ys) : .inr y ∈ beside xs ys := by simpa [beside]
theorem all_beside {xs : List S} {ys : List A} {P : S ⊕ A → Prop} (h : ∀ x ∈ xs, P (.inl x))
    (k : ∀ y ∈ ys, P (.inr y)) : ∀ z ∈ beside xs ys, P z := by
  rintro (x | y) <;> simp [beside] <;> first | exact h _ | exact k _

end Exactrl
