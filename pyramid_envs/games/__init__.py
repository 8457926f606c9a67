"""The games: for each name, the folder that holds each of its versions."""

GAMES = {
    "snowman_meltdown": {0: "snowman_meltdown"},
    "snowball_fight": {0: "snowball_fight"},
    "snowman": {0: "snowman"},
    "freeze_tag": {0: "freeze_tag"},
    "martianopoly": {0: "martianopoly"},
}
