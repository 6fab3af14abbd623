from tests.support.scripts import DONE


def test_the_hosted_key_is_used_and_metered_when_the_operator_allows_it(own_install, model):
    hosted = model.script(DONE.but(input_tokens=1000, output_tokens=100))
    team = own_install(
        PULLSMITH_HOSTED_KEY_ANTHROPIC=hosted.key,
        PULLSMITH_HOSTED_BASE_URL_ANTHROPIC=model.url,
        PULLSMITH_HOSTED_KEYS_FOR_AUTHORING="true",
    )

    run = team.follow(team.post("/runs", {"repo": team.repo.full_name, "task": "Look."})).wait()
    with_own_key = team.run(DONE)

    assert (run.status, run.outputs["cost"]) == ("succeeded", 0.0045)
    assert len(hosted.requests) == len(with_own_key.script.requests) == 1
