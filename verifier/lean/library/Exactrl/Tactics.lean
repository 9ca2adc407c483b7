import Lean.Elab.Tactic.Basic
import Exactrl.Normalise
/-! The tactics that end each branch of a proof. -/
namespace Exactrl.Forms
open Lean Meta

/-- Run `prove` on the goal, `rewriting` by each `Rewrite` among the hypotheses in turn. -/
def run (rewriting : Bool) (prove : Expr → M Expr) : Elab.Tactic.TacticM Unit := Elab.Tactic.liftMetaTactic fun goal => do
  let whole : M Expr := do
    for hypothesis in ← getLCtx do
      unless rewriting do break
      let_expr Rewrite p := (← instantiateMVars hypothesis.type).cleanupAnnotations | continue
      let (p, proof) := (tidy p, mkApp2 (mkConst ``Rewrite.holds) p hypothesis.toExpr)
      if let some (type, left, _) := p.eq? then
        let key ← normal type left
        let same ← mkEqTrans (← mkEqSymm (key.prove type left)) (mkExpectedPropHint proof p)
        modify fun s => { s with rewrites := s.rewrites.insert key.expr same }
      else
        let (call, same) ← arguments (tidy p.appFn!.appArg!)
        let moved ← mkEqMP (← mkCongrFun (← mkCongrArg p.appFn!.appFn! same) p.appArg!) (mkExpectedPropHint proof p)
        modify fun s => { s with rows := s.rows.insert call moved }
      modify fun s => { s with forms := {}, canonical := {}, shown := {} }
    prove (tidy (← instantiateMVars (← goal.getType)))
  goal.assign (← (whole.run (← Field.ofContext)).run' {})
  return []

/-- A proof of `a = b` for tuples, by their forms and a chain of the equations that are `Link`s among the hypotheses. -/
def linked (type a b : Expr) : M Expr := do
  let inForm (proof : Expr) : M Expr := do
    let some (_, left, right) := (← instantiateMVars (← inferType proof)).eq? | throwError "{proof} is no equation"
    mkEqTrans (← mkEqSymm ((← item type left).prove type left)) (← mkEqTrans proof ((← item type right).prove type right))
  let mut links := #[]
  for hypothesis in ← getLCtx do
    let_expr Link p := (← instantiateMVars hypothesis.type).cleanupAnnotations | continue
    let link ← inForm (mkApp2 (mkConst ``Link.holds) p hypothesis.toExpr)
    links := links ++ #[link, ← mkEqSymm link]
  let (x, y) := (← item type a, ← item type b)
  let mut reached : Std.HashMap Expr Expr := Std.HashMap.insert {} x.expr (x.prove type a)
  for _ in links do
    for link in links do
      let some (_, left, right) := (← inferType link).eq? | continue
      if let some before := reached[left]? then reached := reached.insertIfNew right (← mkEqTrans before link)
  let some proof := reached[y.expr]? | throwError "the two sides are{indentExpr x.expr}\nand{indentExpr y.expr}"
  mkEqTrans proof (← mkEqSymm (y.prove type b))

/-- Proves an equation whose sides have the same normal form. -/
elab "normalise" : tactic => run true fun goal => do
  let some (type, a, b) := goal.eq? | throwError "the goal is no equation"
  if type == (← read).K then equal a b else linked type a b

elab "by_form" : tactic => run false evident <|> run true evident
/-- Proves that a term lies in a domain, that a set is not empty, or that a constant is positive. -/
macro "evident" : tactic => `(tactic| first | with_reducible assumption | by_form)

end Exactrl.Forms
