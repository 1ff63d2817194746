"""A build backend that zips the folder "wheel", with the output of build.sh."""
import glob, os, shutil, subprocess


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    found = subprocess.run(["sh", "build.sh"], stdout=subprocess.PIPE, check=True).stdout
    with open("wheel/found", "wb") as file:
        file.write(found)
    name = os.path.basename(glob.glob("wheel/*.dist-info")[0]).replace(".dist-info", "-py3-none-any.whl")
    for folder, _, files in os.walk("wheel"):
        for path in [folder, *(os.path.join(folder, file) for file in files)]:
            os.utime(path)  # zip has no dates before 1980
    shutil.move(shutil.make_archive("built", "zip", "wheel"), os.path.join(wheel_directory, name))
    return name
