from tracing.programs import compare


def test_random_programs_agree_with_the_plain_evaluator():
    runs = [compare(seed) for seed in range(60)]
    assert not [account for *_, wrong, account in runs if wrong]
    verdicts = [verdict for _, found, verdict, *_ in runs if found != "ill formed"]
    assert verdicts.count("proved") + verdicts.count("refuted") >= 0.9 * len(verdicts)
    assert min(verdicts.count("proved"), verdicts.count("refuted")) >= 10
