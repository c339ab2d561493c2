"""A renderer for the ferry. A box is (left, top, right, bottom), in fractions of the picture."""

LEFT = {"west": 0.02, "isle": 0.35, "east": 0.68}


def harbour(scene):
    scene.fill((0, 0, 1, 1), "navy")
    for port, left in LEFT.items():
        quay = (left, 0, left + 0.3, 0.6)
        scene.fill(quay, "dimgray")
        scene.place([vehicle for vehicle, where in scene.facts("at") if where == port], quay, size=0.22)
    for (port,) in scene.facts("ferry-at"):
        deck = (LEFT[port], 0.65, LEFT[port] + 0.3, 0.95)
        scene.fill(deck, "white", name="ferry")
        scene.place([vehicle for (vehicle,) in scene.facts("aboard")], deck, size=0.22)
