import pytest

SOURCE = "project:\n"


def test_each_of_several_projects_gets_its_own_settings_and_folder(load, folder):
    settings = load(f"{SOURCE}projects:\n- {{path: shop, build_args: -pl a}}\n- {{artifact: 'g:commons.cli:1'}}")

    shop, cli = settings.by_project()

    assert (shop.project.build_args, cli.project.name) == (("-pl", "a"), "commons_cli")
    assert (cli.output.dir, cli.pooled_dir) == (folder / "results/my/projects/commons_cli", folder / "results/my")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("projects: [{path: shop}]", "cannot be given with `projects`"),
        (f"{SOURCE}projects: []", "no project is listed"),
        (f"{SOURCE}projects: [{{path: shop}}, {{path: shop, name: Shop}}]", "two projects are called"),
        (f"{SOURCE}projects: [{{path: shop, name: ../up}}]", "projects.0.name: a project's name is"),
        (f"{SOURCE}projects: [{{path: shop}}, {{path: gone}}]", "projects.1.path: gone does not exist"),
        ("prompt: {user: 'Write {signature}'}", "must hold {file}"),
        ("prompt: {user: '{file} {signatur}'}", "Did you mean 'signature'?"),
        ("modes: {mine: {solver: agentcodr}}", "Did you mean 'agentcoder'?"),
    ],
)
def test_a_mistake_is_named(refusal, text, message):
    assert message in refusal(text)


def test_a_mode_replaces_only_the_prompt_keys_that_it_gives(load):
    settings = load("prompt: {system: Be brief., rules: No helpers.}\nmodes: {free: {prompt: {rules: Anything goes.}}}")

    assert settings.mode("no_augmentation").prompt.rules == "No helpers."
    assert settings.mode("free").prompt.model_dump() == {"system": "Be brief.", "user": None, "rules": "Anything goes."}
