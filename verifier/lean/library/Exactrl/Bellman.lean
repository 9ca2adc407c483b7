import Exactrl.Sums
/-! Bellman's equation in a finite MDP has a solution, in every ordered field. There are no limits here, so a policy's
values are found by eliminating one state after another, and the optimal ones as those of a best policy. -/
namespace Exactrl
open Lean.Grind Classical
variable {K S A : Type} [OrderedField K] [FiniteSet S] [FiniteSet A]

/-- Weights on next states, with the discount in them. -/
def Discounted (P : S → K) : Prop := (∀ t, 0 ≤ P t) ∧ sum P < 1

theorem Discounted.scale {γ : K} {P : S → K} (low : 0 ≤ γ) (high : γ < 1) (h : ∀ t, 0 ≤ P t) (mass : sum P ≤ 1) :
    Discounted fun t => γ * P t := by
  refine ⟨fun t => mul_nonneg low (h t), ?_⟩
  have := mul_le_mul low mass
  rw [sum_mul]; grind

/-- The maximum principle. -/
theorem nonpositive {P : S → S → K} (h : ∀ s, Discounted (P s)) {d : S → K}
    (below : ∀ s, d s ≤ 0 ∨ d s ≤ ∑ t : S, P s t * d t) (s : S) : d s ≤ 0 := by
  obtain ⟨top, attained⟩ := maximum_attained d
  have most := le_maximum d
  have bound : (∑ t : S, P top t * d t) ≤ ∑ t : S, d top * P top t :=
    sum_le fun t => by have := mul_le_mul ((h top).1 t) (most t); grind
  rw [sum_mul] at bound
  have := @mul_pos K _ (d top) (1 - sum (P top))
  have := (h top).2; have := below top; have := most s
  grind

private theorem eliminate {P : S → S → K} (h : ∀ s, Discounted (P s)) (r : S → K) (solved : List S) (given : S → K) :
    ∃ v : S → K, ∀ s, v s = if s ∈ solved then r s + ∑ t : S, P s t * v t else given s := by
  induction solved generalizing given with
  | nil => exact ⟨given, by simp⟩
  | cons x rest ih =>
    by_cases old : x ∈ rest
    · obtain ⟨v, hv⟩ := ih given
      exact ⟨v, fun s => by have := hv s; simp only [List.mem_cons]; split <;> grind⟩
    obtain ⟨u, hu⟩ := ih fun s => if s = x then 0 else given s
    obtain ⟨v, hv⟩ := ih fun s => if s = x then 1 else given s
    have gap s : (∑ t : S, P s t * (v t - u t)) = (∑ t : S, P s t * v t) - ∑ t : S, P s t * u t := by
      rw [← sum_sub]; exact sum_congr fun t => by grind
    have line (c : K) s : (∑ t : S, P s t * (u t + c * (v t - u t)))
        = (∑ t : S, P s t * u t) + c * ∑ t : S, P s t * (v t - u t) := by
      rw [← sum_mul, ← sum_add]; exact sum_congr fun t => by grind
    have hux := hu x; have hvx := hv x
    simp only [old, if_true, if_false] at hux hvx
    have slope : (∑ t : S, P x t * (v t - u t)) ≠ 1 := fun one => by
      have := nonpositive h (d := fun s => v s - u s) (fun s => by
        have hus := hu s; have hvs := hv s; have := gap s
        clear hu hv gap line ih
        by_cases s ∈ rest <;> by_cases s = x <;> grind) x
      clear hu hv gap line ih; grind
    obtain ⟨c, hc⟩ : ∃ c : K, c = r x + (∑ t : S, P x t * u t) + c * ∑ t : S, P x t * (v t - u t) :=
      ⟨(r x + ∑ t : S, P x t * u t) / (1 - ∑ t : S, P x t * (v t - u t)), by clear hu hv gap line ih; grind⟩
    refine ⟨fun s => u s + c * (v s - u s), fun s => ?_⟩
    have hus := hu s; have hvs := hv s; have := gap s
    simp only [line, List.mem_cons]
    clear hu hv gap line ih
    by_cases s ∈ rest <;> by_cases s = x <;> grind

/-- A policy has values. -/
theorem linear_solution {P : S → S → K} (h : ∀ s, Discounted (P s)) (r : S → K) :
    ∃ v : S → K, ∀ s, v s = r s + ∑ t : S, P s t * v t := by
  simpa [FiniteSet.complete] using eliminate h r FiniteSet.all r

omit [FiniteSet S] in
private theorem best_on (worth : (S → A) → K) (free : List S) (base : S → A) :
    ∃ best, ∀ π : S → A, (∀ s, s ∉ free → π s = base s) → worth π ≤ worth best := by
  induction free generalizing base with
  | nil => exact ⟨base, fun π h => by rw [show π = base from funext fun s => h s (by simp)]; exact le_refl _⟩
  | cons x rest ih =>
    have each (a : A) := ih fun s => if s = x then a else base s
    obtain ⟨a, top⟩ := maximum_attained fun a => worth (choose (each a))
    refine ⟨choose (each a), fun π h => le_trans (choose_spec (each (π x)) π (by grind)) ?_⟩
    exact top ▸ le_maximum (fun a => worth (choose (each a))) (π x)

/-- There are optimal values. -/
theorem optimal_solution {P : S → A → S → K} (h : ∀ s a, Discounted (P s a)) (r : S → A → K) :
    ∃ v : S → K, ∀ s, v s = ⨆ a : A, (r s a + ∑ t : S, P s a t * v t) := by
  obtain ⟨V, hV⟩ := axiomOfChoice fun π : S → A => linear_solution (fun s => h s (π s)) fun s => r s (π s)
  obtain ⟨π, best⟩ := best_on (fun π => sum (V π)) FiniteSet.all fun _ => Classical.ofNonempty
  obtain ⟨ρ, greedy⟩ := axiomOfChoice fun s => maximum_attained fun a => r s a + ∑ t : S, P s a t * V π t
  have better := nonpositive (fun s => h s (ρ s)) (d := fun s => V π s - V ρ s) fun s => .inr (by
    have : (∑ t : S, P s (ρ s) t * (V π t - V ρ t))
        = (∑ t : S, P s (ρ s) t * V π t) - ∑ t : S, P s (ρ s) t * V ρ t := by
      rw [← sum_sub]; exact sum_congr fun t => by grind
    have := le_maximum (fun a => r s a + ∑ t : S, P s a t * V π t) (π s)
    have := hV π s; have := hV ρ s; have := greedy s
    clear hV greedy best; grind)
  have same : V ρ = V π := funext fun s => by
    have gain := le_sum (f := fun s => V ρ s - V π s) (fun s => by have := better s; clear hV greedy; grind) s
    rw [sum_sub] at gain
    have := best ρ (by simp [FiniteSet.complete]); have := better s
    clear hV greedy; grind
  exact ⟨V π, fun s => by rw [greedy, ← same]; exact hV ρ s⟩

end Exactrl
