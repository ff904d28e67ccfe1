"""Projects that a seeded story makes and moves about."""

import random
import shutil


class Story:
    def __init__(self, home, seed):
        self.home, self.random = home, random.Random(seed)
        # By each project's folder, the texts of its records.
        self.projects = {}
        self._number = 0

    def name(self, start):
        """No name is the start of another."""
        self._number += 1
        return f"{start}{self._number}x"

    def new_place(self):
        place = self.home / "work" / self.name("area") / self.name("project")
        place.parent.mkdir(parents=True)
        return place

    def arrive(self, old, new):
        self.projects[new] = self.projects.pop(old)

    def rename(self, folder):
        self.arrive(folder, folder.rename(folder.with_name(self.name("renamed"))))

    def move_with_a_link(self, folder):
        new = folder.rename(self.new_place())
        folder.symlink_to(new)
        self.arrive(folder, new)

    def move_to_another_disk(self, folder):
        new = shutil.copytree(folder, self.new_place(), symlinks=True)
        shutil.rmtree(folder)
        self.arrive(folder, new)
